// What counts while a program runs: the PMU, or the trap flag.
#pragma once

#include "kernel/core/engine/sample.h"
#include "kernel/machine/sampling/ring3.h"

namespace barecount {

class Window;

class Meter {
 public:
  virtual Status start() = 0;
  virtual Status stop_and_add(Readings& readings) = 0;

  // Lets the program read the meter itself. Returns what it must give RDPMC.
  virtual uint32_t open_to_program() = 0;
  // Sees each trap first. True if that has dealt with it.
  virtual bool take(const Trap& trap, const AddressSpace& memory, Window& window) = 0;
  virtual bool single_steps() const = 0;

 protected:
  ~Meter() = default;
};

}  // namespace barecount
