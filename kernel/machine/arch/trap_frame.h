// The registers at a trap, as traps.asm pushes them.
#pragma once

#include <cstdint>

namespace barecount {

inline constexpr unsigned kDebugVector = 1, kFirstInterruptVector = 32, kInt80Vector = 0x80;
inline constexpr unsigned kSyscallVector = 256;  // No real vector: SYSCALL does not use the IDT.

struct TrapFrame {
#ifdef __x86_64__
  uintptr_t r15, r14, r13, r12, r11, r10, r9, r8;
#else
  uintptr_t es, ds;
#endif
  uintptr_t di, si, bp, bx, dx, cx, ax;
  uintptr_t vector, error_code;
  uintptr_t ip, cs, flags, sp, ss;
};

// What LGDT and LIDT take.
struct [[gnu::packed]] TableRegister {
  uint16_t limit;
  const void* base;
};

extern "C" void run_in_ring3(TrapFrame* frame);
extern "C" void run_in_ring0(TrapFrame* frame, const TableRegister* idt);  // Only in long mode.
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): the linker script forbids them.
extern "C" volatile uint32_t nmi_count;

}  // namespace barecount
