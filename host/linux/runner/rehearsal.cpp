#include "host/linux/runner/rehearsal.h"

#include <cerrno>

#include "host/linux/runner/regions.h"
#include "kernel/core/program/call_names.h"

namespace barecount::under_linux {
namespace {

constexpr size_t kInt80 = 0, kSyscall = 1;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// Writes the notes in Linux's own world. The image's writes its own.
void watch(const Stop& stop, Rehearsal& rehearsal, Transcript& transcript) {
  if (stop.kind == Stop::Kind::Signal)
    transcript.note("it took a signal, and the returns to ring 3 that a signal adds are in no dose");
  if (stop.kind != Stop::Kind::Return) return;
  const SystemCall& call = stop.call;
  if (stop.value == -ENOSYS) transcript.note_unserved(call.abi, call.number, {});
  if (stop.value > 0 &&
      is_one_of(system_call_name(call.abi, call.number), {"clone", "clone3", "fork", "vfork"})) {
    rehearsal.has_other_tasks = true;
    transcript.note("it started threads or processes, which share its core and are counted with it");
  }
}

}  // namespace

Result<Rehearsal> rehearse(TracedProgram& traced, Transcript& transcript, Sample& sample) {
  const Program& program = traced.launch().workload.program;
  const bool in_linux_world = traced.launch().world == World::Linux;
  if (in_linux_world) {
    transcript.note(
        "it runs unfiltered, with Linux's own files, environment, clock and vDSO, so the image cannot repeat "
        "its counts: see --world image");
    if (!can_turn_randomisation_off()) {
      transcript.note(
          "its addresses are random, since this container forbids personality(), so its counts may vary: "
          "--security-opt seccomp=unconfined allows that call");
    }
  }
  Rehearsal rehearsal;
  Totals returns{0, 0};
  const auto read = [&] { return returns; };
  const auto see = [&](const Stop& stop) {
    if (stop.kind == Stop::Kind::Return) ++returns[stop.call.abi == Width::Bits32 ? kInt80 : kSyscall];
    if (in_linux_world) watch(stop, rehearsal, transcript);
  };
  for (const RegionTotals& region : TRY(run_through(traced, sample, read, see))) {
    const int64_t narrow = region.totals[kInt80], wide = region.totals[kSyscall];
    const bool by_int80 = narrow != 0 || (wide == 0 && program.width == Width::Bits32);
    rehearsal.regions.push_back({narrow + wide, by_int80 ? Transition::Int80 : Transition::Syscall});
    // The i386 vDSO has a gate of its own, which ptrace does not tell from int 0x80.
    if (narrow != 0 && (wide != 0 || in_linux_world)) {
      rehearsal.regions.back().gate.reset();
      transcript.note(
          "its system calls take more than one gate, and gates differ in cost, so they are in no dose");
    }
  }
  return rehearsal;
}

}  // namespace barecount::under_linux
