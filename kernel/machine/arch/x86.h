// Single instructions.
#pragma once

#include <cstdint>

#include "kernel/core/cpu/cpu_io.h"
#include "kernel/machine/platform/board.h"

namespace barecount {

inline constexpr bool kLongMode = sizeof(uintptr_t) == 8;

inline uint8_t read_port(uint16_t port) {
  uint8_t value;
  asm volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
  return value;
}

inline void write_port(uint16_t port, uint8_t value) {
  asm volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}

template <unsigned Number>
uintptr_t read_control() {
  uintptr_t value;
  asm volatile("mov %%cr%c1, %0" : "=r"(value) : "i"(Number));
  return value;
}

template <unsigned Number>
void write_control(uintptr_t value) {
  asm volatile("mov %0, %%cr%c1" : : "r"(value), "i"(Number) : "memory");
}

inline uint64_t read_ticks() { return __builtin_ia32_rdtsc(); }

[[noreturn]] inline void halt() {
  for (;;) asm volatile("cli; hlt");
}

class HardwareBoard final : public Board {
 public:
  uint32_t in(uint16_t port, unsigned bytes) override;
  void out(uint16_t port, unsigned bytes, uint32_t value) override;
  uint64_t ticks() override { return read_ticks(); }
  void pause() override { asm volatile("pause" : : : "memory"); }
};

template <class Test>
bool wait_until(Test is_over, uint64_t at_least_milliseconds) {
  return HardwareBoard{}.wait_until(is_over, at_least_milliseconds);
}
inline void delay(uint64_t at_least_milliseconds) {
  wait_until([] { return false; }, at_least_milliseconds);
}

class HardwareCpu final : public CpuIo {
 public:
  CpuidLeaf cpuid(uint32_t leaf, uint32_t subleaf) override;
  std::optional<uint64_t> read_msr(uint32_t msr) override;
  bool write_msr(uint32_t msr, uint64_t value) override;
  std::optional<uint64_t> read_pmc(uint32_t index) override;
};

}  // namespace barecount
