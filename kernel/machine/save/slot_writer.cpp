#include "kernel/machine/save/slot_writer.h"

#include <algorithm>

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

// The first header is flushed alone: from then on no later boot takes this slot, wherever the power fails.
Status SlotWriter::try_to_save(const SlotHeader& header, std::string_view records) {
  if (lasting_failure_) return *lasting_failure_;
  if (!is_open_) TRY(open(records));
  const Sector first = header.sector(path_);
  if (!is_marked_used_) TRY(apply({first, 0}, records));
  is_marked_used_ = true;
  return apply({first, records.size()}, records);
}

Status SlotWriter::open(std::string_view records) {
  if (TRY(file_.open(path_)) != copy_.size()) return give_up("is not the file that was loaded");
  if (pending_) TRY(settle(*pending_, records));
  pending_.reset();
  is_open_ = true;
  return Done{};
}

// Calls `visit` with an offset in the file, and the whole sectors that belong there.
template <class Visit>
Status SlotWriter::for_each_transfer(const Update& update, std::string_view records, Visit visit) const {
  TRY(visit(0, std::span<const char>{update.header}));
  if (saved_ == update.end) return Done{};
  for (size_t start = saved_ - saved_ % kSectorBytes; start < update.end; start += kMostTransferBytes) {
    const std::string_view text = records.substr(start, std::min(kMostTransferBytes, update.end - start));
    Transfer buffer;
    const std::span<char> sectors{buffer.data(),
                                  (text.size() + kSectorBytes - 1) / kSectorBytes * kSectorBytes};
    std::fill(std::copy(text.begin(), text.end(), sectors.begin()), sectors.end(), '\n');
    TRY(visit(kSectorBytes + start, sectors));
  }
  return Done{};
}

// Finds out which sectors of an update that failed are on the stick.
Status SlotWriter::settle(const Update& update, std::string_view records) {
  return for_each_transfer(update, records, [&](size_t offset, std::span<const char> sectors) -> Status {
    for (size_t at = 0; at < sectors.size(); at += kSectorBytes) {
      Sector found;
      TRY(file_.read(offset + at, found));
      if (std::ranges::equal(found, sectors.subspan(at, kSectorBytes)))
        std::ranges::copy(found, copy_.data() + offset + at);
    }
    return Done{};
  });
}

// Each flush costs UEFI a write of the file's directory entry, so there is one.
Status SlotWriter::apply(const Update& update, std::string_view records) {
  pending_ = update;
  TRY(for_each_transfer(update, records, [&](size_t offset, std::span<const char> sectors) -> Status {
    const std::span<const char> old = copy_.subspan(offset, sectors.size());
    TRY(expect(offset, old, "differs from what was loaded, so it may be on another disk"));
    if (std::ranges::equal(sectors, old)) return Done{};
    TRY(file_.write(offset, sectors));
    // U-Boot ends a file where a write ends.
    if (TRY(file_.size()) != copy_.size()) return give_up("was cut short by the firmware's write");
    return Done{};
  }));
  TRY(file_.flush());
  TRY(for_each_transfer(update, records, [&](size_t offset, std::span<const char> sectors) -> Status {
    TRY(expect(offset, sectors, "did not keep what was written: try another stick"));
    std::ranges::copy(sectors, copy_.data() + offset);
    return Done{};
  }));
  pending_.reset();
  saved_ = update.end;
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
