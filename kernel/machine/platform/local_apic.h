// One core's local APIC, in whichever mode the firmware left it: firmware can lock x2APIC mode.
// Intel SDM vol. 3A, "Advanced Programmable Interrupt Controller"; AMD APM vol. 2, "Local APIC".
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "kernel/core/cpu/cpu_io.h"
#include "kernel/machine/platform/physical.h"

namespace barecount {

class LocalApic {
 public:
  enum class Signal : uint32_t { Nmi = 0x4400, Init = 0xC500, EndInit = 0x8500, Startup = 0x4600 };

  LocalApic(CpuIo& io, PhysicalMemory& memory);

  bool is_present() const { return is_x2apic_ || registers_; }
  std::string_view mode() const { return is_x2apic_ ? "x2apic" : registers_ ? "xapic" : "none"; }
  uint32_t id();
  bool can_reach(uint32_t target) const { return is_x2apic_ || (registers_ && target < 0xFF); }

  // Stops the timer, and masks every LVT entry but those that deliver an SMI: cooling may depend on them.
  void silence();
  // All that the firmware needs of what silence() and an experiment change.
  using Sources = std::array<uint32_t, 7>;
  Sources sources();
  void restore(const Sources& sources);

  void send(uint32_t target, Signal signal, uint8_t vector = 0);
  bool is_sending();

  // By the register's offset in xAPIC mode.
  uint32_t read(uint32_t offset);
  void write(uint32_t offset, uint32_t value);

 private:
  void mask(uint32_t offset);

  CpuIo& io_;
  volatile uint32_t* registers_ = nullptr;
  bool is_x2apic_ = false;
};

}  // namespace barecount
