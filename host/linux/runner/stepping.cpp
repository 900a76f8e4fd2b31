#include "host/linux/runner/stepping.h"

#include <sys/ptrace.h>

#include <csignal>
#include <cstring>

#include "host/linux/runner/clock_readings.h"
#include "host/linux/runner/regions.h"
#include "host/linux/system.h"
#include "kernel/core/steps/stepper.h"

namespace barecount::under_linux {
namespace {

// Of timer_create, or of setitimer and alarm.
bool is_signal_of_timer(const Task& task) {
  siginfo_t info{};
  if (ptrace(PTRACE_GETSIGINFO, task.id, 0, &info) < 0) return false;
  const int signal = info.si_signo;
  return info.si_code == SI_TIMER ||
         (info.si_code == SI_KERNEL && (signal == SIGALRM || signal == SIGVTALRM || signal == SIGPROF));
}

class StepFollower final : CodeReader {
 public:
  StepFollower(const Launch& launch, MappedFiles& files, StepObserver& steps, ProgressObserver& progress)
      : in_linux_world_(launch.world == World::Linux),
        files_(files),
        steps_(steps),
        progress_(progress),
        point_{.benchmark = launch.workload.name, .events = Text<120>::of("single-stepping"), .steps = 0} {
    progress_.progress(point_);
  }

  Totals totals() const { return {totals_.instructions, totals_.rep_instructions, totals_.rep_iterations}; }

  void see(const Tracee& tracee, const Stop& stop) {
    const Stop::Kind kind = stop.kind;
    const Task& task = tracee.task();
    steps_.reads_linux_clock |= in_linux_world_ && kind == Stop::Kind::Request && is_clock_call(stop.call);
    steps_.has_other_tasks |= task.serial != 0;
    steps_.has_timer_signals |= kind == Stop::Kind::Signal && is_signal_of_timer(task);
    const std::optional<user_regs_struct> now = task.is_exiting ? std::nullopt : tracee.registers_if_alive();
    if (!now) {
      threads_.erase(task.serial);
      return forget_mappings(task);
    }
    Thread& thread = threads_[task.serial];
    // A signal that finds it further on came from an instruction that retired, such as INT3.
    const bool has_retired = kind == Stop::Kind::Step || kind == Stop::Kind::Request ||
                             (kind == Stop::Kind::Signal && now->rip != thread.address) ||
                             (kind == Stop::Kind::Other && has_passed_a_call(tracee, thread, *now));
    if (has_retired) count(tracee, thread, *now, kind == Stop::Kind::Request);
    if (kind != Stop::Kind::Step) forget_mappings(task);
    thread.address = now->rip;
    thread.count = now->rcx;
    thread.width = width_of_code(*now);
  }

 private:
  struct Thread {
    Stepper stepper;
    uint64_t address = 0, count = 0;  // RIP and RCX, as it went on.
    Width width = Width::Bits64;
  };

  static constexpr uint64_t kCallBytes = 2;

  // Where another seccomp filter refuses a call, as a container's may, the only stop is at its return.
  static bool has_passed_a_call(const Tracee& tracee, const Thread& thread, const user_regs_struct& now) {
    if (now.rip != thread.address + kCallBytes) return false;
    const std::string code = tracee.read(thread.address, kCallBytes);
    return code == "\x0F\x05" || code == "\xCD\x80";  // SYSCALL, INT 0x80
  }

  void count(const Tracee& tracee, Thread& thread, const user_regs_struct& now, bool is_call) {
    constexpr uint64_t kStepsBetweenProgress = 1 << 15;
    if (++*point_.steps % kStepsBetweenProgress == 0) progress_.progress(point_);
    if (in_linux_world_) {
      use_mappings_of(tracee.task());
      steps_.reads_linux_clock |=
          vdso_clocks_.begin_at(thread.address, thread.width, tracee, steps_.code_map);
    }
    tracee_ = &tracee;
    // To restart a call, Linux moves back to it with no stop.
    const uint64_t from = is_call && thread.address == now.rip ? now.rip - kCallBytes : thread.address;
    const StepTotals added =
        thread.stepper.take({is_call ? SingleStep::End::Served : SingleStep::End::Trap, from, now.rip,
                             static_cast<uint32_t>(thread.count - now.rcx), thread.width},
                            *this, steps_);
    totals_.instructions += added.instructions;
    totals_.rep_instructions += added.rep_instructions;
    totals_.rep_iterations += added.rep_iterations;
  }

  CodeWindow code_at(uint64_t address) const override {
    const std::string bytes = tracee_->read(address, kCodeBytes);
    CodeWindow code{.size = static_cast<uint8_t>(bytes.size())};
    std::memcpy(code.bytes.data(), bytes.data(), bytes.size());
    return code;
  }

  void use_mappings_of(const Task& task) {
    const auto [known, is_new] = mappings_.try_emplace(task.process_serial);
    if (is_new) known->second = files_.code_mappings(task.id, steps_.code_map);
    if (std::exchange(mapped_process_, task.process_serial) != task.process_serial || is_new)
      steps_.code_map.replace_mappings(known->second);
  }
  // Any system call may have changed them.
  void forget_mappings(const Task& task) { mappings_.erase(task.process_serial); }

  bool in_linux_world_;  // The image's world keeps the map itself, and has its own clock.
  VdsoClocks vdso_clocks_;
  MappedFiles& files_;
  StepObserver& steps_;
  ProgressObserver& progress_;
  ProgressPoint point_;
  const Tracee* tracee_ = nullptr;
  std::map<uint64_t, Thread> threads_;                          // By serial.
  std::map<uint64_t, std::vector<CodeMap::Mapping>> mappings_;  // By the process's.
  uint64_t mapped_process_ = 0;
  StepTotals totals_;
};

}  // namespace

Status single_step(Launch launch, MappedFiles& files, ProgressObserver& progress, Sample& sample) {
  if (!proc_has_our_ids())
    return fail("single-stepping needs /proc to be that of this PID namespace: mount it");
  StepFollower follower{launch, files, *sample.steps, progress};
  launch.code_map = &sample.steps->code_map;
  launch.on_step = [&](const Tracee& tracee, const Stop& stop) { follower.see(tracee, stop); };
  TracedProgram traced{launch};
  follower.see(traced.tracee(), Stop{});
  std::vector<RegionTotals> counted;
  try {
    counted = TRY(run_through(traced, sample, [&] { return follower.totals(); }));
  } catch (const RunError& error) {
    // It has just run to its end with no steps.
    throw RunError{as_string("when single-stepped, ", error.what())};
  }
  for (size_t index = 0; index < counted.size() && !sample.program_failure; ++index) {
    Region& region = sample.regions[index];
    region.readings[0] = counted[index].totals[0];
    region.rep_instructions = counted[index].totals[1];
    region.rep_iterations = counted[index].totals[2];
  }
  return Done{};
}

}  // namespace barecount::under_linux
