// The Linux system calls that the image serves. docs/programs.md lists them.
#pragma once

#include <array>
#include <cstdint>

#include "kernel/core/program/call_names.h"
#include "kernel/core/program/transcript.h"
#include "kernel/machine/process/address_space.h"

namespace barecount {

// The segment registers through which a C library finds its thread's data.
class ThreadRegisters {
 public:
  static constexpr unsigned kFirstSlot = 12, kSlots = 3;  // In the GDT, as under x86-64 Linux.

  virtual void set_segment_base(bool is_gs, uint64_t base) = 0;
  virtual void set_thread_slot(unsigned slot, uint32_t base) = 0;

 protected:
  ~ThreadRegisters() = default;
};

// What the calls of one sample work on.
struct ProcessState {
  AddressSpace& memory;
  ThreadRegisters& thread;
  Transcript* transcript;  // May be null.
  uint64_t clock_readings = 0, random_words = 0;
  unsigned thread_slots_used = 0;

  void note(std::string_view text) const {
    if (transcript) transcript->note(text);
  }
};

inline constexpr std::string_view kNoFilesNote =
    "a call got EBADF: only standard output and standard error are open";

struct CallOutcome {
  enum class Action : uint8_t { Return, Exit, StartMarker, EndMarker, Deadlock };

  Action action = Action::Return;
  int64_t value = 0;  // For the program's EAX or RAX, or its exit status.
};

CallOutcome serve_system_call(const SystemCall& call, ProcessState& process);

// Whether the image knows the call. prctl, arch_prctl and futex are known for some operations only.
bool is_served(Width abi, uint64_t number);

}  // namespace barecount
