#include "kernel/machine/arch/x86.h"

namespace barecount {
namespace {

std::optional<uint64_t> unless_faulted(bool faulted, uint32_t high, uint32_t low) {
  if (faulted) return std::nullopt;
  return uint64_t{high} << 32 | low;
}

}  // namespace

uint32_t HardwareBoard::in(uint16_t port, unsigned bytes) {
  if (bytes == 1) return read_port(port);
  uint32_t value = 0;
  if (bytes == 2) asm volatile("inw %1, %w0" : "+a"(value) : "Nd"(port));
  if (bytes == 4) asm volatile("inl %1, %0" : "=a"(value) : "Nd"(port));
  return value;
}

void HardwareBoard::out(uint16_t port, unsigned bytes, uint32_t value) {
  if (bytes == 1) write_port(port, static_cast<uint8_t>(value));
  if (bytes == 2) asm volatile("outw %w0, %1" : : "a"(value), "Nd"(port));
  if (bytes == 4) asm volatile("outl %0, %1" : : "a"(value), "Nd"(port));
}

CpuidLeaf HardwareCpu::cpuid(uint32_t leaf, uint32_t subleaf) {
  CpuidLeaf result;
  asm volatile("call cpu_cpuid"
               : "=a"(result.eax), "=b"(result.ebx), "=c"(result.ecx), "=d"(result.edx)
               : "a"(leaf), "c"(subleaf));
  return result;
}

std::optional<uint64_t> HardwareCpu::read_msr(uint32_t msr) {
  uint32_t low, high;
  bool faulted;
  asm volatile("clc; call note_and_rdmsr" : "=a"(low), "=d"(high), "=@ccc"(faulted) : "c"(msr) : "memory");
  return unless_faulted(faulted, high, low);
}

bool HardwareCpu::write_msr(uint32_t msr, uint64_t value) {
  bool faulted;
  asm volatile("clc; call note_and_wrmsr"
               : "=@ccc"(faulted)
               : "c"(msr), "a"(static_cast<uint32_t>(value)), "d"(static_cast<uint32_t>(value >> 32))
               : "memory");
  return !faulted;
}

std::optional<uint64_t> HardwareCpu::read_pmc(uint32_t index) {
  uint32_t low, high;
  bool faulted;
  asm volatile("clc; call cpu_rdpmc" : "=a"(low), "=d"(high), "=@ccc"(faulted) : "c"(index) : "memory");
  return unless_faulted(faulted, high, low);
}

}  // namespace barecount
