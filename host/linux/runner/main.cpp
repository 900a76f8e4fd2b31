// The runner: carries out a plan under the Linux that started it. It is static, so that it needs nothing else
// in an initramfs. host/linux/request.h gives its arguments.
#include <sched.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "host/linux/runner/output.h"
#include "host/linux/runner/system.h"
#include "kernel/core/plan/run_labels.h"

namespace barecount::under_linux {
namespace {

struct Request {
  std::string folder;
  bool software_only;
  std::string_view software_events;
};

std::vector<RecordedLeaf> read_leaves(const std::string& folder) {
  const std::string bytes = file_text(folder + '/' + kLeavesFile);
  std::vector<RecordedLeaf> leaves;
  while (const auto leaf = read_at<RecordedLeaf>(as_bytes(bytes), leaves.size() * sizeof(RecordedLeaf)))
    leaves.push_back(*leaf);
  return leaves;
}

class Runner {
 public:
  explicit Runner(Request request) : request_(std::move(request)), leaves_(read_leaves(request_.folder)) {}

  void run() {
    const Processor& first = processor(allowed_cores().front());
    if (first.cpu.source == "model") take_turns_strictly();
    output_.machine(first);
    const std::string plan = file_text(request_.folder + '/' + kPlanFile);
    PlanReader reader{plan};
    RunLabels labels;
    while (const std::optional<Step> step = reader.next()) {
      Run run = checked(step->run);
      try {
        const Subject subject{request_.folder, run};
        labels.assign(run, subject.program ? subject.program->notes : Notes{});
        for (const unsigned core : cores_for(run.settings.core)) measure(subject, processor(core));
      } catch (const RunError& error) {
        output_.error(sentence(run.label, ": ", error.what()));
      }
    }
    output_.end();
  }

 private:
  // On the model a context switch outlasts a time slice, so a program that could be preempted might never
  // run. It inherits this policy, one step lower.
  static void take_turns_strictly() {
    const sched_param above_the_program{.sched_priority = 2};
    check_call(sched_setscheduler(0, SCHED_FIFO, &above_the_program), "raise the runner's priority");
  }

  Processor& processor(unsigned core) { return processors_.try_emplace(core, core, leaves_).first->second; }

  std::vector<unsigned> cores_for(const CoreChoice& choice) {
    using enum CoreChoice::Kind;
    const std::vector<unsigned>& allowed = allowed_cores();
    if (choice.kind == All) return allowed;
    for (const unsigned core : allowed) {
      const CoreType type = choice.kind == Performance ? CoreType::Performance : CoreType::Efficient;
      if (choice.kind == Numbered ? choice.number == 0 || choice.number == core
                                  : processor(core).cpu.core_type == type) {
        return {core};
      }
    }
    if (choice.kind == Numbered) throw RunError{sentence("Linux gives this process no core ", choice.number)};
    throw RunError{sentence("Linux gives this process no ", choice.kind == Performance ? "P" : "E",
                            "-core of a hybrid CPU")};
  }

  void measure(const Subject& subject, Processor& core) {
    if (announced_.insert(core.number).second) output_.pmu(core);
    core.keep_away();
    const Settings& settings = subject.run.settings;
    const Launch launch{subject, core.number, core.hardware_capabilities, settings.timeout_seconds};
    const bool nothing_else = core.why_no_counts && request_.software_events.empty();
    Measurement measurement{core, launch, request_.software_only ? "" : settings.events,
                            nothing_else ? kDefaultSoftwareEvents : request_.software_events};
    measurement.run([this](const ProgressPoint& progress) { output_.progress(progress); });
    output_.results(measurement);
  }

  Request request_;
  std::vector<RecordedLeaf> leaves_;
  std::map<unsigned, Processor> processors_;
  std::set<unsigned> announced_;
  Output output_;
};

}  // namespace
}  // namespace barecount::under_linux

int main(int argc, char** argv) {
  using namespace barecount;
  using namespace under_linux;
  if (argc != 4) {
    std::fputs("This is a part of `barecount linux`: run that.\n", stderr);
    return 2;
  }
  // A program must not inherit what the command ignores, and an ignored SIGCHLD would hide its end.
  for (const int signal : {SIGPIPE, SIGCHLD}) std::signal(signal, SIG_DFL);
  try {
    Runner{{argv[1], std::strcmp(argv[2], kSoftwareOnly) == 0, argv[3]}}.run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
