#include "kernel/core/engine/plan_runner.h"

#include "kernel/core/plan/run_labels.h"

namespace barecount {
namespace {

using Kind = CoreChoice::Kind;

class PlanRunner final : CoreTask {
 public:
  PlanRunner(const Workshop& workshop, std::string_view plan) : workshop_(workshop), plan_(plan) {}

  void run(Cores& cores) {
    report_mistakes();
    for (unsigned number = 0; number < cores.count(); ++number) {
      if (number != 0 && !any_run([&](const CoreChoice& choice) { return may_want(choice, number); }))
        continue;
      if (const Status visited = cores.visit(number, *this); !visited.ok())
        workshop_.report.error(visited.reason());
    }
    report_missing_cores(cores.count());
  }

 private:
  template <class Visit>
  void for_each_run(Visit visit) const {
    PlanReader reader{plan_};
    while (const auto step = reader.next()) {
      if (step->run.ok()) visit(step->run.value(), step->line);
    }
  }

  template <class Test>
  bool any_run(Test test) const {
    bool any = false;
    for_each_run([&](const Run& run, unsigned) { any = any || test(run.settings.core); });
    return any;
  }

  void report_mistakes() const {
    PlanReader reader{plan_};
    bool is_empty = true;
    while (const auto step = reader.next()) {
      is_empty = false;
      if (!step->run.ok()) workshop_.report.error(step->run.reason(), step->line);
    }
    if (is_empty) workshop_.report.error("the plan has no run line: add one, such as 'run loop'");
  }

  // A core's type can only be read on that core.
  bool may_want(const CoreChoice& choice, unsigned number) const {
    switch (choice.kind) {
      case Kind::All: return true;
      case Kind::Numbered: return choice.number == number;
      case Kind::Performance: return is_hybrid_ && !first_performance_;
      case Kind::Efficient: return is_hybrid_ && !first_efficient_;
    }
    return false;
  }

  bool wants(const CoreChoice& choice, unsigned number) const {
    if (choice.kind == Kind::Performance) return first_performance_ == number;
    if (choice.kind == Kind::Efficient) return first_efficient_ == number;
    return may_want(choice, number);
  }

  void run_on(const Core& core) override {
    is_hybrid_ = is_hybrid_ || core.cpu.core_type != CoreType::Uniform;
    if (core.cpu.core_type == CoreType::Performance && !first_performance_) first_performance_ = core.number;
    if (core.cpu.core_type == CoreType::Efficient && !first_efficient_) first_efficient_ = core.number;
    if (!any_run([&](const CoreChoice& choice) { return wants(choice, core.number); })) return;

    CoreSession session{workshop_, core};
    for_each_run([&](Run run, unsigned) {
      labels_.assign(run, workshop_.modules);
      if (wants(run.settings.core, core.number)) session.measure(run);
    });
    session.conclude();
  }

  void report_missing_cores(unsigned count) const {
    for_each_run([&](const Run& run, unsigned line) {
      const CoreChoice& choice = run.settings.core;
      Reason why;
      if (choice.kind == Kind::Numbered && choice.number >= count) {
        print(why, "core ", choice.number, ", and the last core of this machine is ", count - 1);
      } else if (choice.kind == Kind::Performance && !first_performance_) {
        print(why, "a performance core of a hybrid CPU, and this machine has none");
      } else if (choice.kind == Kind::Efficient && !first_efficient_) {
        print(why, "an efficient core of a hybrid CPU, and this machine has none");
      }
      if (!why.empty())
        workshop_.report.error(Reason::of(run.label, " was to run on ", why, ": choose boot or all"), line);
    });
  }

  const Workshop& workshop_;
  std::string_view plan_;
  RunLabels labels_;
  bool is_hybrid_ = false;
  std::optional<unsigned> first_performance_, first_efficient_;
};

}  // namespace

void run_plan(const Workshop& workshop, Cores& cores) {
  const Result<std::string_view> plan = workshop.modules.plan();
  if (!plan.ok()) return workshop.report.error(plan.reason());
  PlanRunner{workshop, plan.value()}.run(cores);
}

}  // namespace barecount
