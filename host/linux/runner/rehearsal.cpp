#include "host/linux/runner/rehearsal.h"

#include <cerrno>

#include "host/linux/runner/regions.h"
#include "kernel/core/program/call_names.h"
#include "kernel/core/program/layout.h"

namespace barecount::under_linux {
namespace {

constexpr size_t kInt80 = 0, kSyscall = 1;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// Writes the transcript in Linux's own world. The image's writes its own.
class Watcher {
 public:
  Watcher(const Tracee& tracee, Rehearsal& rehearsal, Transcript& transcript)
      : tracee_(tracee), rehearsal_(rehearsal), transcript_(transcript) {}

  void see(const Stop& stop) {
    if (stop.kind == Stop::Kind::Return) see_return(stop.call, stop.value);
    if (stop.kind == Stop::Kind::Signal)
      transcript_.note("it took a signal, and the returns to ring 3 that a signal adds are in no dose");
  }

 private:
  void see_return(const SystemCall& call, int64_t value) {
    const std::string_view name = system_call_name(call.abi, call.number);
    if (value == -ENOSYS) return transcript_.note_unserved(call.abi, call.number, {});
    if (value < 0) return;
    const auto descriptor = static_cast<uint32_t>(call.arguments[0]);
    if (is_one_of(name, {"write", "writev"}) && (descriptor == 1 || descriptor == 2)) {
      transcript_.output_bytes += static_cast<uint64_t>(value);
      name == "write" ? keep_output(call.arguments[1], static_cast<uint64_t>(value)) : keep_vectors(call);
    } else if (is_one_of(name, {"clone", "clone3", "fork", "vfork"})) {
      rehearsal_.has_other_tasks = true;
      transcript_.note("it started threads or processes, which share its core and are counted with it");
    }
  }

  void keep_output(uint64_t address, uint64_t size) {
    const size_t room = kMaxOutputBytes - transcript_.output.view().size();
    transcript_.output.write(tracee_.read(address, std::min(size, room)));
  }

  void keep_vectors(const SystemCall& call) {
    const size_t word = word_bytes(call.abi);
    const std::string vectors = tracee_.read(call.arguments[1], call.arguments[2] * 2 * word);
    for (size_t offset = 0; offset + 2 * word <= vectors.size(); offset += 2 * word) {
      uint64_t address = 0, size = 0;
      vectors.copy(reinterpret_cast<char*>(&address), word, offset);
      vectors.copy(reinterpret_cast<char*>(&size), word, offset + word);
      keep_output(address, size);
    }
  }

  const Tracee& tracee_;
  Rehearsal& rehearsal_;
  Transcript& transcript_;
};

}  // namespace

Result<Rehearsal> rehearse(TracedProgram& traced, Transcript& transcript, Sample& sample) {
  const Program& program = traced.launch().workload.program;
  const bool in_linux_world = traced.launch().world == World::Linux;
  if (in_linux_world) {
    transcript.note(
        "it runs unfiltered, with Linux's own files, environment, clock and vDSO, so the image cannot repeat "
        "its "
        "counts: see --world image");
  }
  Rehearsal rehearsal;
  Watcher watcher{traced.tracee(), rehearsal, transcript};
  Totals returns{0, 0};
  const auto read = [&] { return returns; };
  const auto see = [&](const Stop& stop) {
    if (stop.kind == Stop::Kind::Return) ++returns[stop.call.abi == Width::Bits32 ? kInt80 : kSyscall];
    if (in_linux_world) watcher.see(stop);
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
