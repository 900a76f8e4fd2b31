#include "kernel/machine/arch/descriptors.h"

#include <array>

#include "kernel/machine/arch/x86.h"

extern "C" const uintptr_t vector_table[256];

namespace barecount {
namespace {

// Intel SDM vol. 3A: "Segment Descriptors", "IDT Descriptors" and "Task-State Segment".
constexpr uint16_t kTaskSelector = 0x40;
constexpr unsigned kNmi = 2, kBreakpoint = 3, kInto = 4, kDoubleFault = 8, kMachineCheck = 18;  // Vectors.
constexpr uint8_t kGateForRing0 = 0x8E, kGateForRing3 = 0xEE;  // Present interrupt gates.
constexpr size_t kWordsPerGate = kLongMode ? 2 : 1;

// As a gate names them.
enum InterruptStack : uint64_t { kNoInterruptStack, kNmiStack, kAbortStack, kDebugStack, kProgramStack };

struct [[gnu::packed]] TaskState {
  uint32_t reserved;
#ifdef __x86_64__
  uintptr_t ring0_stack;
  uint64_t unused[3];
  uint64_t interrupt_stacks[7];
  uint8_t unused_too[10];
#else
  uintptr_t ring0_stack;
  uint32_t ring0_segment;
  uint8_t unused[90];
#endif
  uint16_t io_map;
};
static_assert(sizeof(TaskState) == 104);

// The room below the frame takes an NMI or a fault that arrives while the frame is being filled.
struct alignas(16) TrapStack {
  std::array<uint8_t, 16384> room;
  TrapFrame frame;

  uintptr_t end() const { return reinterpret_cast<uintptr_t>(this + 1); }
};
static_assert(sizeof(TrapStack) == 16384 + sizeof(TrapFrame));

std::array<uint64_t, 16> gdt;
using Idt = std::array<uint64_t, 256 * kWordsPerGate>;
Idt kernel_idt, ring0_idt;
TaskState tss;
TrapStack program_stack;

void fill_task() {
  tss.ring0_stack = program_stack.end();
  tss.io_map = sizeof tss;  // Past the limit: ring 3 gets no port.
#ifdef __x86_64__
  static TrapStack nmi_stack, abort_stack, debug_stack;
  tss.interrupt_stacks[kNmiStack - 1] = nmi_stack.end();
  tss.interrupt_stacks[kAbortStack - 1] = abort_stack.end();
  tss.interrupt_stacks[kDebugStack - 1] = debug_stack.end();
  tss.interrupt_stacks[kProgramStack - 1] = program_stack.end();
#else
  tss.ring0_segment = kKernelData;
#endif
}

void fill_gdt() {
  using enum SegmentDescriptor::Type;
  gdt[kKernelCode / 8] = SegmentDescriptor{.type = kCode, .is_64_bit = kLongMode}.encode();
  gdt[kKernelData / 8] = SegmentDescriptor{kData}.encode();
  gdt[kProgramCode32 / 8] = SegmentDescriptor{kCode, 3}.encode();
  gdt[kProgramData / 8] = SegmentDescriptor{kData, 3}.encode();
  gdt[kProgramCode64 / 8] =
      kLongMode ? SegmentDescriptor{.type = kCode, .ring = 3, .is_64_bit = true}.encode() : 0;

  // Rewriting it clears the busy bit, on which another core's LTR would fault.
  const uint64_t base = reinterpret_cast<uintptr_t>(&tss);
  gdt[kTaskSelector / 8] = SegmentDescriptor{.type = kTask, .base = base, .limit = sizeof tss - 1}.encode();
  gdt[kTaskSelector / 8 + 1] = base >> 32;
}

// An NMI or a debug trap can arrive between SYSCALL and its change of stack, and an abort when the stack is
// gone.
uint64_t interrupt_stack(unsigned vector, InterruptStack usual) {
  if (!kLongMode) return kNoInterruptStack;
  switch (vector) {
    case kDebugVector: return kDebugStack;
    case kNmi: return kNmiStack;
    case kDoubleFault:
    case kMachineCheck: return kAbortStack;
    default: return usual;
  }
}

void fill_idt(Idt& idt, InterruptStack usual_stack) {
  for (unsigned vector = 0; vector < 256; ++vector) {
    const uint64_t entry = vector_table[vector];
    const bool open_to_programs = vector == kBreakpoint || vector == kInto || vector == kInt80Vector;
    const uint64_t type = open_to_programs ? kGateForRing3 : kGateForRing0;
    idt[vector * kWordsPerGate] = (entry & 0xFFFF) | uint64_t{kKernelCode} << 16 |
                                  interrupt_stack(vector, usual_stack) << 32 | type << 40 |
                                  (entry >> 16) << 48;
    if (kLongMode) idt[vector * kWordsPerGate + 1] = entry >> 32;
  }
}

}  // namespace

void load_descriptor_tables() {
  fill_task();
  fill_gdt();
  fill_idt(kernel_idt, kNoInterruptStack);
  if (kLongMode) fill_idt(ring0_idt, kProgramStack);
  const TableRegister gdt_register{sizeof gdt - 1, gdt.data()},
      idt_register{sizeof kernel_idt - 1, kernel_idt.data()};
  asm volatile("lgdt %0; lidt %1" : : "m"(gdt_register), "m"(idt_register) : "memory");
#ifdef __x86_64__
  asm volatile("pushq %0; pushq $1f; lretq; 1:" : : "i"(kKernelCode));
#else
  asm volatile("ljmp %0, $1f; 1:" : : "i"(kKernelCode));
#endif
  asm volatile("mov %0, %%ss; mov %0, %%ds; mov %0, %%es; ltr %1"
               :
               : "r"(uint32_t{kKernelData}), "r"(kTaskSelector));
}

void set_gdt_entry(unsigned index, uint64_t descriptor) { gdt[index] = descriptor; }

TableRegister idt_for_ring0_programs() { return {sizeof ring0_idt - 1, ring0_idt.data()}; }

TrapFrame& program_frame() { return program_stack.frame; }

}  // namespace barecount
