// What a report tells besides counts.
#pragma once

#include <string_view>

#include "kernel/core/cpu/identity.h"
#include "kernel/core/events/event.h"
#include "kernel/core/program/transcript.h"

namespace barecount {

struct Machine {
  const CpuIdentity& cpu;
  Width kernel;
  bool uefi, boot_services;
  uint64_t memory_bytes;
  std::string_view apic;
  std::optional<uint64_t> ticks_per_second = {};
};

struct ProgressPoint {
  std::string_view benchmark;
  unsigned core = 0;
  unsigned line = 0;  // In the plan.
  Text<120> conditions = {}, events = {};
  unsigned pass = 0, passes = 0;  // Passes and samples count from 0.
  size_t sample = 0, samples = 0;
  std::optional<uint64_t> steps = {};  // In place of those, while single-stepping.
};

constexpr std::string_view width_name(Width width) { return width == Width::Bits64 ? "x86-64" : "i386"; }

constexpr std::string_view ring_name(Rings rings) {
  return rings == Rings::User ? "user" : rings == Rings::Kernel ? "kernel" : "both";
}

constexpr std::string_view core_type_name(CoreType type) {
  return type == CoreType::Performance ? "performance" : type == CoreType::Efficient ? "efficient" : "";
}

// Passes `say` a sentence for each thing in the transcript that may make the count differ from Linux's.
template <class Say>
void for_each_note(const Transcript& transcript, Say say) {
  if (transcript.ran_out_of_memory) say("a call got ENOMEM, because this machine's memory ran out");
  if (transcript.used_a_file) say("a call got EBADF: only standard output and standard error are open");
  if (transcript.read_the_clock)
    say("it read the clock, which here starts at a fixed time and gains 1 ms a reading");
  if (transcript.unlisted_calls != 0) say(Reason::of(transcript.unlisted_calls, " more calls got ENOSYS"));
}

}  // namespace barecount
