// What watches a program while it is single-stepped: it sees each instruction that retires, and the regions.
#pragma once

#include "kernel/core/base/arena.h"
#include "kernel/core/program/code_map.h"
#include "kernel/core/program/markers.h"
#include "kernel/core/results/code_fields.h"

namespace barecount {

struct CodeWindow {
  std::array<uint8_t, kCodeBytes> bytes{};
  uint8_t size = 0;  // The rest could not be read.
};

struct Retirement {
  CodeAddress place, next;
  CodeWindow code;
  Width width = Width::Bits64;
  uint64_t traps = 1;  // One for each iteration of a rep. None if it held the trap back.
  bool is_empty_rep = false;
  bool is_served = false;  // By the kernel: a system call or RDPMC. Regions begin and end only after those.
};

class StepObserver {
 public:
  // Region 0 is the whole program. Those that markers begin count from 1.
  static constexpr size_t kRegions = kMaxRegions + 1;

  void retire(const Retirement& instruction) {
    path_ = path_ * 0x9E37'79B9'7F4A'7C15 + instruction.place.bits();
    steps_ += instruction.traps != 0 ? 1 : 0;
    see(instruction);
  }
  void open(size_t region, bool is_fast = false) {
    open_regions_.push_back(static_cast<uint8_t>(region));
    has_start_marker_ |= region != 0;
    if (is_fast) begin_fast_marker(region);
  }
  // After the instruction that closes it.
  void close(size_t region) {
    if (uint8_t* const found = std::ranges::find(open_regions_, region); found != open_regions_.end())
      open_regions_.erase(found);
  }
  // What the region's last three instructions were a part of.
  virtual void end_marker(size_t /*region*/, bool /*is_fast*/) {}

  bool has_start_marker() const { return has_start_marker_; }
  // Equal for two runs that took the same way.
  uint64_t path() const { return path_; }

  CodeMap& code_map;
  Arena* arena;                  // Where programs run in the engine's free memory, the source lends another.
  bool has_other_tasks = false;  // Threads or processes, whose work varies with their scheduling.
  bool has_timer_signals = false, reads_linux_clock = false;

 protected:
  StepObserver(CodeMap& map, Arena& memory) : code_map(map), arena(&memory) {}
  ~StepObserver() = default;

  virtual void see(const Retirement& instruction) = 0;
  // The region's next instruction is the last of its start marker.
  virtual void begin_fast_marker(size_t /*region*/) {}

  FixedVector<uint8_t, kRegions> open_regions_;
  uint64_t steps_ = 0;  // An instruction that held the trap back shares the step of the next.

 private:
  uint64_t path_ = 0;
  bool has_start_marker_ = false;
};

}  // namespace barecount
