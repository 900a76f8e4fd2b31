#include "host/linux/runner/rehearsal.h"

#include <sys/random.h>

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

class Watcher {
 public:
  Watcher(const Tracee& tracee, Rehearsal& rehearsal, Transcript& transcript)
      : tracee_(tracee), rehearsal_(rehearsal), transcript_(transcript) {}

  const Totals& returns() const { return returns_; }

  void see(const Stop& stop) {
    if (stop.kind == Stop::Kind::Call) call_ = stop.call;
    // The first return is from exec, and is the entry.
    if (stop.kind == Stop::Kind::Return && call_) see_return(*call_, stop.value);
    if (stop.kind == Stop::Kind::Signal && tracee_.program().dynamic) {
      transcript_.note("it took a signal, and the returns to ring 3 that a signal adds are in no dose");
    }
  }

 private:
  void see_return(const SystemCall& call, int64_t value) {
    ++returns_[call.abi == Width::Bits32 ? kInt80 : kSyscall];
    const std::string_view name = system_call_name(call.abi, call.number);
    if (value == -ENOSYS) return transcript_.note_unserved(call.abi, call.number, path_in(call, name));
    if (value < 0) return;
    const auto descriptor = static_cast<uint32_t>(call.arguments[0]);
    if (is_one_of(name, {"write", "writev"}) && (descriptor == 1 || descriptor == 2)) {
      transcript_.output_bytes += static_cast<uint64_t>(value);
      name == "write" ? keep_output(call.arguments[1], static_cast<uint64_t>(value)) : keep_vectors(call);
    } else if (is_one_of(name, {"clock_gettime", "clock_gettime64", "gettimeofday", "time"})) {
      transcript_.note("it read the clock, which the image fixes and Linux does not, so its work may differ");
    } else if (name == "getrandom") {
      see_random_bytes(call);
    } else if (is_one_of(name, {"clone", "clone3", "fork", "vfork"})) {
      rehearsal_.has_other_tasks = true;
      transcript_.note("it started threads or processes, which share its core and are counted with it");
    }
  }

  void see_random_bytes(const SystemCall& call) {
    const bool like_glibc =
        draws_++ == 0 && call.arguments[1] == word_bytes(call.abi) && call.arguments[2] == GRND_NONBLOCK;
    transcript_.note(
        like_glibc
            ? "it drew one random word, as glibc's malloc does, which is not the image's word"
            : "it drew random bytes, which the image fixes and Linux does not, so its work may differ");
  }

  std::string path_in(const SystemCall& call, std::string_view name) const {
    constexpr size_t kLongest = 120;
    if (is_one_of(name, {"openat", "openat2", "faccessat"}))
      return tracee_.read_string(call.arguments[1], kLongest);
    if (is_one_of(name, {"open", "creat", "access", "execve"}))
      return tracee_.read_string(call.arguments[0], kLongest);
    return {};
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
  std::optional<SystemCall> call_;
  Totals returns_{0, 0};
  uint64_t draws_ = 0;
};

}  // namespace

Result<Rehearsal> rehearse(Tracee& tracee, Transcript& transcript, Sample& sample) {
  const Program& program = tracee.program();
  if (program.dynamic) {
    transcript.note(
        "it is dynamic, so it keeps Linux's stack, environment and vDSO and runs unfiltered: its counts hold "
        "the loader's work, and the image cannot repeat them");
  }
  Rehearsal rehearsal;
  Watcher watcher{tracee, rehearsal, transcript};
  const auto read = [&] { return watcher.returns(); };
  const auto see = [&](const Stop& stop) { watcher.see(stop); };
  for (const RegionTotals& region : TRY(run_through(tracee, sample, read, see))) {
    const int64_t narrow = region.totals[kInt80], wide = region.totals[kSyscall];
    const bool by_int80 = narrow != 0 || (wide == 0 && program.width == Width::Bits32);
    rehearsal.regions.push_back({narrow + wide, by_int80 ? Transition::Int80 : Transition::Syscall});
    // The i386 vDSO has a gate of its own, which ptrace does not tell from int 0x80.
    if (narrow != 0 && (wide != 0 || program.dynamic)) {
      rehearsal.regions.back().gate.reset();
      transcript.note(
          "its system calls take more than one gate, and gates differ in cost, so they are in no dose");
    }
  }
  return rehearsal;
}

}  // namespace barecount::under_linux
