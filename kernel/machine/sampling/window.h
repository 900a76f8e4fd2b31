// The time during which the meter runs: the whole program, or its marked regions.
#pragma once

#include "kernel/machine/sampling/disturber.h"
#include "kernel/machine/sampling/meter.h"

namespace barecount {

// A failure is the machine's. A program that misuses the markers gets a program_failure in its sample.
class Window {
 public:
  Window(Meter& meter, Disturber& disturber, AddressSpace& memory, Sample& sample)
      : meter_(meter), disturber_(disturber), memory_(memory), sample_(sample) {}

  Status open_whole();
  Status start_marker(const SystemCall& call, Width program_width);
  Status end_marker();
  Status finish();

  bool is_open() const { return open_ != nullptr; }
  // Notes the way by which the kernel is about to return from `call`.
  void note_return(const SystemCall& call);

  template <class Change>
  void change_open_doses(Change change) {
    for (Region& region : sample_.regions) {
      if (&region == open_ || (region.fast_record != 0 && is_inside(region))) change(region.dose);
    }
  }

 private:
  Status open(Region& region);
  Status close();
  Region* find_or_add(std::string_view name);
  Text<kMaxRegionNameBytes + 1> read_name(uint64_t address);
  void add_fast_region(uint64_t record);
  bool is_inside(const Region& fast) const;
  void collect_fast_regions();

  template <class... Parts>
  void misuse(const Parts&... parts) {
    if (!sample_.program_failure) sample_.program_failure = fail(parts...);
  }

  Meter& meter_;
  Disturber& disturber_;
  AddressSpace& memory_;
  Sample& sample_;
  Region* open_ = nullptr;
  bool has_start_marker_ = false, has_fast_regions_ = false;
  bool open_is_named_ = false, returns_from_named_marker_ = false;
};

}  // namespace barecount
