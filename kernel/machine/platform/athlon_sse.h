// Some BIOSes leave the Athlon XP's SSE switched off, by bit 15 of HWCR. Linux, init_amd_k7.
#pragma once

#include "kernel/core/cpu/identity.h"

namespace barecount {

inline void enable_athlon_sse(const CpuIdentity& cpu, CpuIo& io) {
  constexpr uint32_t kHwcr = 0xC001'0015;
  constexpr uint64_t kSseOff = 1 << 15;
  if (cpu.vendor.view() != "AuthenticAMD" || cpu.family != 6 || cpu.model < 6 || cpu.model > 10) return;
  const uint64_t value = io.read_msr(kHwcr).value_or(0);
  if (value & kSseOff) static_cast<void>(io.write_msr(kHwcr, value & ~kSseOff));
}

}  // namespace barecount
