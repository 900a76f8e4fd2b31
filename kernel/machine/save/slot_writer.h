// Fills one slot. It writes a sector only if the stick holds there what GRUB loaded from that place, or what
// we wrote since, and it reads every write back. After one failure it writes nothing more.
#pragma once

#include "kernel/machine/save/slot_format.h"
#include "kernel/machine/save/stick_file.h"

namespace barecount {

class SlotWriter {
 public:
  // `copy` is the slot as GRUB loaded it. It is kept equal to the stick.
  SlotWriter(StickFile& file, std::string_view path, std::span<char> copy)
      : file_(file), path_(path), copy_(copy) {}

  // `records` only ever grows.
  Status save(const SlotHeader& header, std::string_view records);

 private:
  Status open();
  Status write(const SlotHeader& header, std::string_view records);
  Status replace(size_t offset, std::string_view text);
  Status expect_copy(size_t offset, size_t size, std::string_view otherwise);

  StickFile& file_;
  std::string_view path_;
  std::span<char> copy_;
  size_t saved_ = 0;
  std::optional<Status> status_;
};

}  // namespace barecount
