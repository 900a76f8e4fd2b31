// One core's local APIC, in whichever mode the firmware left it: firmware can lock x2APIC mode.
// Intel SDM vol. 3A, "Advanced Programmable Interrupt Controller"; AMD APM vol. 2, "Local APIC".
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "kernel/core/cpu/cpu_io.h"
#include "kernel/machine/platform/physical.h"

namespace barecount {

// By offset in xAPIC mode. Request7 is the word of the IRR for the highest 32 vectors.
// clang-format off
enum class ApicRegister : uint32_t {
  Id = 0x20, Version = 0x30, TaskPriority = 0x80, EndOfInterrupt = 0xB0, Spurious = 0xF0, Request7 = 0x270,
  LvtCmci = 0x2F0, CommandLow = 0x300, CommandHigh = 0x310, LvtTimer = 0x320, LvtThermal = 0x330,
  LvtPerfmon = 0x340, LvtLint0 = 0x350, LvtLint1 = 0x360, LvtError = 0x370, InitialCount = 0x380,
  CurrentCount = 0x390, Divider = 0x3E0, AmdFeatures = 0x400, AmdLvt0 = 0x500,
};
// clang-format on

inline constexpr uint32_t kLvtMasked = 1 << 16;
inline constexpr uint32_t kApicSoftwareEnable = 1 << 8;  // In the spurious-interrupt register.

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
  // The thermal entry, if the firmware has made it deliver an SMI.
  std::optional<uint32_t> thermal_smi();
  // INIT clears that entry, so a core that has been started needs the boot core's.
  void set_thermal_smi(uint32_t entry);
  // The registers that silence() or an experiment changes, and that the firmware needs back.
  using Sources = std::array<uint32_t, 7>;
  Sources sources();
  void restore(const Sources& sources);

  void send(uint32_t target, Signal signal, uint8_t vector = 0);
  bool is_sending();

  uint32_t read(ApicRegister which);
  void write(ApicRegister which, uint32_t value);

 private:
  void mask(ApicRegister which);

  CpuIo& io_;
  volatile uint32_t* registers_ = nullptr;
  bool is_x2apic_ = false;
};

}  // namespace barecount
