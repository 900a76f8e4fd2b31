#include "kernel/machine/save/slot_writer.h"

#include <utility>

namespace barecount {

SlotWriter::SlotWriter(StickFile& file, std::string_view path, std::span<char> copy)
    : file_(file), path_(path), copy_(copy) {
  const auto header = SlotHeader::parse({copy_.data(), copy_.size()});
  if (!header || header->format != kSlotFormat || !header->is_free || copy_.size() % kSectorBytes != 0)
    give_up("is no free slot of this version: write the image again");
}

Status SlotWriter::save(const SlotHeader& header, std::string_view records) {
  if (records.size() + kSectorBytes > copy_.size()) return fail("the results do not fit in ", path_);
  const bool was_open = is_open_;
  const Status first = try_to_save(header, records);
  if (first.ok()) return Done{};
  is_open_ = false;
  // A stick that was unplugged, or that dropped off its bus, is a new device to the firmware.
  return was_open ? save(header, records) : first;
}

// The header goes first: from then on no later boot takes this slot, wherever the power fails.
Status SlotWriter::try_to_save(const SlotHeader& header, std::string_view records) {
  if (lasting_failure_) return *lasting_failure_;
  if (!is_open_) TRY(open());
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

Status SlotWriter::open() {
  if (TRY(file_.open(path_)) != copy_.size()) return give_up("is not the file that was loaded");
  TRY(settle_last_write());
  is_open_ = true;
  return Done{};
}

Status SlotWriter::settle_last_write() {
  for (size_t at = 0; at < pending_bytes_; at += kSectorBytes) {
    Sector found;
    TRY(file_.read(pending_offset_ + at, found));
    if (std::equal(found.begin(), found.end(), pending_.begin() + at))
      std::copy(found.begin(), found.end(), copy_.data() + pending_offset_ + at);
  }
  pending_bytes_ = 0;
  return Done{};
}

Status SlotWriter::replace(size_t offset, std::string_view text) {
  const std::span<char> sectors{pending_.data(),
                                (text.size() + kSectorBytes - 1) / kSectorBytes * kSectorBytes};
  TRY(expect(offset, copy_.subspan(offset, sectors.size()),
             "differs from what was loaded, so it may be on another disk"));
  std::fill(std::copy(text.begin(), text.end(), sectors.begin()), sectors.end(), '\n');
  pending_offset_ = offset;
  pending_bytes_ = sectors.size();
  TRY(file_.write(offset, sectors));
  // U-Boot ends a file where a write ends.
  if (TRY(file_.size()) != copy_.size()) return give_up("was cut short by the firmware's write");
  TRY(expect(offset, sectors, "did not keep what was written: try another stick"));
  std::copy_n(pending_.begin(), std::exchange(pending_bytes_, 0), copy_.data() + offset);
  return Done{};
}

Status SlotWriter::expect(size_t offset, std::span<const char> sectors, std::string_view otherwise) {
  Transfer found;
  TRY(file_.read(offset, {found.data(), sectors.size()}));
  if (std::equal(sectors.begin(), sectors.end(), found.begin())) return Done{};
  return give_up(otherwise);
}

Failure SlotWriter::give_up(std::string_view why) { return *(lasting_failure_ = fail(path_, ' ', why)); }

}  // namespace barecount
