#include "kernel/machine/sampling/execution.h"

#include "kernel/core/program/initial_stack.h"
#include "kernel/machine/sampling/window.h"

namespace barecount {
namespace {

class Execution final : StackMemory {
 public:
  Execution(const Trial& trial, Ring3& core, AddressSpace& memory, Meter& meter, Sample& sample)
      : trial_(trial),
        core_(core),
        memory_(memory),
        meter_(meter),
        sample_(sample),
        process_{memory, core, trial.transcript},
        disturber_(core, memory, trial),
        window_(meter, disturber_, memory, sample) {}

  Status run() {
    const StackContents invocation{trial_.program, trial_.name, trial_.arguments,
                                   core_.hardware_capabilities()};
    core_.prepare({trial_.program.width, memory_.tables().root(), trial_.program.entry,
                   write_initial_stack(invocation, memory_.end(), *this), disturber_.needs_interrupts(),
                   meter_.single_steps()});
    const Status ran = run_to_end();
    const Status finished = window_.finish();
    core_.leave();
    return ran.ok() ? finished : ran;
  }

 private:
  void store(uint64_t address, Bytes bytes) override { memory_.copy_in(address, bytes); }

  Status run_to_end() {
    TRY(window_.open_whole());
    if (trial_.kernel_turns != 0) core_.spin(trial_.kernel_turns);
    while (!has_exited_ && !sample_.program_failure) {
      disturber_.before_resume(window_.is_open());
      const Trap trap = core_.resume();
      if (!meter_.take(trap, memory_, window_)) TRY(serve(trap));
      if (!has_exited_ && !sample_.program_failure && disturber_.is_out_of_time()) {
        sample_.program_failure =
            fail("it was still running at the time limit of ", trial_.timeout_seconds, " s, at instruction ",
                 Hex{trap.exception.instruction}, ": raise --timeout if it needs longer");
      }
    }
    return Done{};
  }

  Status serve(const Trap& trap) {
    if (trap.kind == Trap::Kind::SystemCall) return serve_call(trap.call);
    if (trap.kind == Trap::Kind::Timer) {
      disturber_.timer_fired(trap, window_.is_open());
      window_.change_open_doses([&](Dose& dose) {
        ++dose.interrupts;
        dose.interrupts_after_progress += trap.made_progress ? 1 : 0;
      });
    } else if (disturber_.serve_fault(trap.exception, window_.is_open())) {
      window_.change_open_doses([](Dose& dose) { ++dose.faults; });
    } else {
      sample_.program_failure = fail(trap.exception);
    }
    return Done{};
  }

  Status serve_call(const SystemCall& call) {
    const CallOutcome outcome = serve_system_call(call, process_);
    switch (outcome.action) {
      case CallOutcome::Action::Exit:
        if (outcome.value != 0) sample_.program_failure = fail("exited with status ", outcome.value);
        has_exited_ = true;
        return Done{};
      case CallOutcome::Action::Deadlock:
        sample_.program_failure = fail("it waits in futex for another thread, and the image runs only one");
        return Done{};
      case CallOutcome::Action::StartMarker: TRY(window_.start_marker(call, trial_.program.width)); break;
      case CallOutcome::Action::EndMarker: TRY(window_.end_marker()); break;
      case CallOutcome::Action::Return: break;
    }
    core_.set_result(outcome.value);
    window_.note_return(call);
    return Done{};
  }

  const Trial& trial_;
  Ring3& core_;
  AddressSpace& memory_;
  Meter& meter_;
  Sample& sample_;
  ProcessState process_;
  Disturber disturber_;
  Window window_;
  bool has_exited_ = false;
};

}  // namespace

Status execute(const Trial& trial, Ring3& core, const Frames& frames, Meter& meter, Sample& sample) {
  sample.regions.clear();
  sample.program_failure.reset();
  AddressSpace memory{frames, core.paging(), page_policy(trial.conditions)};
  if (const Status loaded = memory.load(trial.program); !loaded.ok()) {
    sample.program_failure = loaded.failure();
    return Done{};
  }
  Status ran = Execution{trial, core, memory, meter, sample}.run();
  if (trial.transcript) trial.transcript->ran_out_of_memory = memory.ran_out_of_memory();
  return ran;
}

}  // namespace barecount
