#include "kernel/machine/save/slot_writer.h"

namespace barecount {

Status SlotWriter::save(const SlotHeader& header, std::string_view records) {
  if (!status_) status_ = open();
  if (status_->ok()) status_ = write(header, records);
  return *status_;
}

Status SlotWriter::open() {
  const auto header = SlotHeader::parse({copy_.data(), copy_.size()});
  if (!header || header->format != kSlotFormat || !header->is_free || copy_.size() % kSectorBytes != 0) {
    return fail(path_, " is no free slot of this version: write the image again");
  }
  if (TRY(file_.open(path_)) != copy_.size()) return fail(path_, " is not the file that GRUB loaded");
  return Done{};
}

// The header goes first: from then on no later boot takes this slot, wherever the power fails.
Status SlotWriter::write(const SlotHeader& header, std::string_view records) {
  if (records.size() > copy_.size() - kSectorBytes) return fail("the results do not fit in ", path_);
  const Sector first = header.sector(path_);
  TRY(replace(0, {first.data(), first.size()}));
  while (saved_ < records.size()) {
    const size_t start = saved_ - saved_ % kSectorBytes;
    const std::string_view piece = records.substr(start, kMostTransferBytes);
    TRY(replace(kSectorBytes + start, piece));
    saved_ = start + piece.size();
  }
  return Done{};
}

Status SlotWriter::replace(size_t offset, std::string_view text) {
  const std::span<char> sectors =
      copy_.subspan(offset, (text.size() + kSectorBytes - 1) / kSectorBytes * kSectorBytes);
  TRY(expect_copy(offset, sectors.size(), "differs from what GRUB loaded, so it may be on another disk"));
  std::fill(std::copy(text.begin(), text.end(), sectors.begin()), sectors.end(), '\n');
  TRY(file_.write(offset, sectors));
  return expect_copy(offset, sectors.size(), "did not keep what was written: try another stick");
}

Status SlotWriter::expect_copy(size_t offset, size_t size, std::string_view otherwise) {
  std::array<char, kMostTransferBytes> found;
  TRY(file_.read(offset, {found.data(), size}));
  if (std::equal(found.data(), found.data() + size, copy_.data() + offset)) return Done{};
  return fail(path_, ' ', otherwise);
}

}  // namespace barecount
