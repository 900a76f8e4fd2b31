// The time during which the meter runs: the whole program, or its marked regions.
#pragma once

#include "kernel/core/engine/region_tracker.h"
#include "kernel/machine/sampling/disturber.h"

namespace barecount {

class Window;

// What counts while a program runs: the PMU, or the trap flag.
class Meter {
 public:
  virtual Status start() = 0;
  virtual Status stop_and_add(Readings& readings) = 0;
  // Those between the last start and the last stop.
  virtual uint32_t smis() const { return 0; }

  // Lets the program read the meter itself. Returns what it must give RDPMC.
  virtual uint32_t open_to_program() = 0;
  // Sees each trap first. True if that has dealt with it.
  virtual bool take(const Trap& trap, const AddressSpace& memory, Window& window) = 0;
  virtual bool single_steps() const = 0;

 protected:
  ~Meter() = default;
};

// A failure is the machine's. A program that misuses the markers gets a program_failure in its sample.
class Window final : RegionMeter {
 public:
  Window(Meter& meter, Disturber& disturber, AddressSpace& memory, const Program& program, Sample& sample)
      : meter_(meter),
        disturber_(disturber),
        memory_(memory),
        program_(program),
        sample_(sample),
        tracker_(*this, sample) {}

  Status open_whole() { return tracker_.open_whole(); }
  Status start_marker(const SystemCall& call);
  Status end_marker();
  Status finish();

  bool is_open() const { return tracker_.open_region() != nullptr; }
  // Notes the way by which the kernel is about to return from `call`.
  void note_return(const SystemCall& call);
  void note_interrupt(const Trap& trap);
  // Looks for a fast region that has begun twice, and not ended.
  void note_reentries();
  void replace_code(uint64_t address, Bytes code) { memory_.copy_in(address, code); }

  // Counts of ring 0 include this, so it must do the same work in each named region.
  template <class Change>
  void change_open_regions(Change change) {
    if (!has_fast_regions_) {
      if (is_open()) change(*tracker_.open_region());
      return;
    }
    for (Region& region : sample_.regions) {
      if (&region == tracker_.open_region() || depth_in(region) != 0) change(region);
    }
  }

 private:
  Status start(Region& region) override;
  Status stop(Region& region) override;
  void add_fast_region(uint64_t record);
  uint32_t depth_in(const Region& region) const;
  void collect_fast_regions();

  Meter& meter_;
  Disturber& disturber_;
  AddressSpace& memory_;
  const Program& program_;
  Sample& sample_;
  RegionTracker tracker_;
  bool has_fast_regions_ = false;
};

}  // namespace barecount
