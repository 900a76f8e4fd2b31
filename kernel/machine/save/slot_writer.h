// Fills one slot. It writes a sector only if the stick holds there what was loaded from that place, or what
// we wrote since, and it reads every write back. After an error of the device it opens the file again. After
// it has found other bytes than it should, it writes nothing more.
#pragma once

#include "kernel/machine/save/slot_format.h"
#include "kernel/machine/save/stick_file.h"

namespace barecount {

class SlotWriter {
 public:
  // `copy` is the slot as it was loaded. It is kept equal to the stick.
  SlotWriter(StickFile& file, std::string_view path, std::span<char> copy);

  void wait_for_hotplug() { file_.wait_for_hotplug(); }
  // `records` only ever grows.
  Status save(const SlotHeader& header, std::string_view records);

 private:
  using Transfer = std::array<char, kMostTransferBytes>;

  // A header, and the records from `saved_` up to `end`.
  struct Update {
    Sector header;
    size_t end;
  };

  Status try_to_save(const SlotHeader& header, std::string_view records);
  Status open(std::string_view records);
  Status settle(const Update& update, std::string_view records);
  Status apply(const Update& update, std::string_view records);
  template <class Visit>
  Status for_each_transfer(const Update& update, std::string_view records, Visit visit) const;
  Status expect(size_t offset, std::span<const char> sectors, std::string_view otherwise);
  Failure give_up(std::string_view why);

  StickFile& file_;
  std::string_view path_;
  std::span<char> copy_;
  size_t saved_ = 0;
  bool is_open_ = false, is_marked_used_ = false;
  std::optional<Failure> lasting_failure_;
  std::optional<Update> pending_;  // Not read back yet. Any of its sectors may have reached the stick.
};

}  // namespace barecount
