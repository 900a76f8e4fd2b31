#include <fmt/core.h>

#include <cmath>

#include "host/compare/programs.h"
#include "host/compare/wording.h"
#include "host/read/import/tools.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

// Both are known, and they are not the same.
template <class T>
bool differ(const T& left, const T& right) {
  return left != T{} && right != T{} && left != right;
}

bool are_different_cpus(const LoadedMachine& left, const LoadedMachine& right) {
  if (!left.family || !right.family) return differ(left.cpu, right.cpu);
  return differ(left.vendor, right.vendor) || differ(left.family, right.family) ||
         differ(left.model, right.model) || differ(left.stepping, right.stepping);
}

std::optional<TrapNote> whole_ratio(long double value, long double reference) {
  constexpr long double kLeast = 100, kTolerance = 0.005L, kLargest = 256;
  if (value < kLeast || reference < kLeast) return std::nullopt;
  const long double ratio = std::max(value, reference) / std::min(value, reference),
                    whole = std::round(ratio);
  if (whole < 2 || whole > kLargest || std::abs(ratio - whole) > kTolerance) return std::nullopt;
  const int times = static_cast<int>(whole);
  if (value > reference) {
    return TrapNote{"ratio",
                    fmt::format("{} times the baseline: look for runs, threads or CPUs that were added up, "
                                "another input size, or an event that counts uops",
                                times)};
  }
  return TrapNote{"ratio",
                  fmt::format("1/{} of the baseline: look for a counter that was shared and not scaled, one "
                              "thread of several, or another input size",
                              times)};
}

std::optional<TrapNote> wrapped(int64_t unexplained) {
  constexpr long double kNear = 1 << 20;
  for (const int bits : {48, 47, 40, 32, 31}) {
    const long double range = std::ldexp(1.0L, bits), turns = std::round(unexplained / range);
    if (turns == 0 || std::abs(unexplained - turns * range) > kNear) continue;
    return TrapNote{"wrapped",
                    fmt::format("the remainder is close to {} x 2^{}: a counter or a variable of {} bits "
                                "seems to have wrapped",
                                static_cast<int64_t>(turns), bits, bits)};
  }
  return std::nullopt;
}

void add_tool_traps(const LoadedCount& count, const Difference& difference, std::vector<TrapNote>& traps) {
  const std::string_view tool = count.machine().tool, event = *count.event_key;
  const bool is_one_tool = difference.count().machine().tool == difference.reference().count->machine().tool;
  if (import::is_simulator(tool) && tool != import::kExpBbv && !is_one_tool &&
      (event == "instructions" || event == "conditional-branches")) {
    traps.push_back(
        {"rep",
         as_string(tool, " counts each iteration of a rep instruction; a CPU and exp-bbv count it once")});
  }
  if (tool == import::kCsv && event == "instructions" && difference.median().unexplained != 0 &&
      !difference.guess) {
    traps.push_back(
        {"rep", "if this is from Pin: it counts each iteration of a rep instruction, and a CPU once"});
  }
  if (tool == import::kPerf && !count.event.rings) {
    traps.push_back({"ring", "perf's event has no :u, so it may hold the kernel's work too"});
  }
  for (const Cause cause : {Cause::Interrupts, Cause::Faults}) {
    const LoadedDose* const dose = count.dose(cause);
    if (!count.machine().is_import() || !dose || !dose->is_bound || std::ranges::max(dose->samples) == 0)
      continue;
    traps.push_back(
        {"bound", as_string(*dose->how, " is not limited to user mode, so it is only a bound: at most ",
                            grouped(std::ranges::max(dose->samples)), " of those struck the program")});
  }
  if (count.is_estimate) {
    traps.push_back({"estimate", "an estimate, not a count" + with(": it ", *count.caveat)});
  }
}

void add_program_traps(const LoadedCount& count, const LoadedResults& results, std::vector<TrapNote>& traps) {
  const auto program = results.programs.find({count.run, count.benchmark});
  if (program == results.programs.end()) return;
  if (program->second.uses_linux_libraries) {
    traps.push_back({"dynamic",
                     "a dynamic program: the loader's work depends on the libraries and the "
                     "environment, so count it with `barecount linux --world image`"});
  }
  for (const std::string_view note : program->second.notes) traps.push_back({"note", std::string{note}});
}

std::string_view libraries_of(const LoadedCount& count, const LoadedResults& results) {
  const auto program = results.programs.find({count.run, count.benchmark});
  return program == results.programs.end() ? std::string_view{} : *program->second.libraries;
}

}  // namespace

std::vector<TrapNote> traps_between(const SourceColumn& baseline, const SourceColumn& other) {
  const LoadedMachine &left = *baseline.machine, &right = *other.machine;
  std::vector<TrapNote> traps;
  if (left.is_expectation && !left.effects_machine) return traps;
  const auto add = [&](std::string_view kind, std::string_view text) {
    traps.push_back({kind, std::string{text}});
  };
  const auto is_silicon = [](const LoadedMachine& machine) {
    return !machine.is_model() && !machine.is_simulated();
  };
  if (left.source_name == "unknown" || right.source_name == "unknown") {
    add("unknown-source", "a run has no machine record, so its counts may be a model's");
  } else if ((left.is_model() && is_silicon(right)) || (right.is_model() && is_silicon(left))) {
    add("model", "a model against hardware; the model's effects are published figures, not this CPU's");
  }
  if (are_different_cpus(left, right)) {
    add("different-cpus", "different CPUs; an event or an effect on one need not be the same on the other");
  } else if (differ(with("", left.microcode), with("", right.microcode)) && !left.is_model() &&
             !right.is_model()) {
    add("different-microcode", "different microcode, which can change what an event counts");
  }
  if (left.revision && right.revision && is_on_model(left.source) && is_on_model(right.source) &&
      !std::ranges::equal(left.options, right.options))
    add("different-options", "the model had different options, which can change what it counts");
  if (left.is_expectation && right.is_import()) {
    add("by-name", "an import does not show that its CPU was the one on which the effects were measured");
  } else if (left.is_import() || right.is_import()) {
    add("by-name", "joined by name; an import does not show that the program and the CPU were the same");
  }
  return traps;
}

std::vector<TrapNote> traps_among(const Joined& joined, const ComparisonTotals& totals) {
  std::vector<TrapNote> traps;
  std::vector<std::string> sides;  // Empty where more than two columns have that trap.
  for (const auto& [baseline, column] : totals.columns) {
    for (TrapNote& trap : traps_between(joined.columns[baseline], joined.columns[column])) {
      const auto seen = std::ranges::find(traps, trap.kind, &TrapNote::kind);
      if (seen != traps.end()) {
        sides[static_cast<size_t>(seen - traps.begin())].clear();
        continue;
      }
      traps.push_back(std::move(trap));
      sides.push_back(joined.columns[baseline].label + " and " + joined.columns[column].label + ": ");
    }
  }
  if (joined.has_many_machines()) {
    std::ranges::sort(traps, {}, &TrapNote::kind);
  } else if (joined.columns.size() > 2) {
    for (size_t at = 0; at < traps.size(); ++at) traps[at].text.insert(0, sides[at]);
  }
  if (std::ranges::any_of(joined.columns, &LoadedMachine::is_model, &SourceColumn::machine))
    traps.push_back({"", "the model is an emulated PMU, and its counts say nothing about silicon"});
  return traps;
}

std::vector<TrapNote> traps_in(const Difference& difference, const LoadedResults& results) {
  std::vector<TrapNote> traps;
  if (difference.is_equal() && !difference.count().is_estimate) return traps;
  const CellSample& reference = difference.reference();
  const LoadedCount &count = difference.count(), &baseline = *reference.count;
  const Split& worst = difference.worst();
  for (const LoadedCount* each : {&baseline, &count}) {
    if (each->machine().is_expectation) continue;
    add_tool_traps(*each, difference, traps);
    if (worst.unexplained != 0) add_program_traps(*each, results, traps);
  }
  if (difference.is_between_builds()) return traps;
  if (differ(count.expected, baseline.expected)) {
    traps.push_back(
        {"different-programs", baseline.machine().is_expectation
                                   ? "the program itself expects " + grouped(*count.expected)
                                   : "the two runs expect different counts, so they did different work"});
  }
  if (count.machine().is_import() && !baseline.machine().is_expectation && !baseline.hash.empty() &&
      !baseline.run->is_first_release) {
    const std::string invocation = invocation_in_command(count, results);
    if (differ(invocation, invocation_of(baseline)))
      traps.push_back({"different-programs", "the tool ran it with other arguments: " + invocation});
  }
  if (differ(libraries_of(count, results), libraries_of(baseline, results)))
    traps.push_back({"different-libraries", "the two runs had different libraries, or another ld.so.cache"});
  if (worst.unexplained == 0) return traps;

  if (difference.baseline.front().value != difference.baseline.back().value) {
    traps.push_back({"baseline-varies", "the baseline itself varies; its median is the reference"});
  }
  if (!baseline.caveat.empty() && !baseline.is_estimate) {
    traps.push_back({"near-relative", "the baseline's event " + *baseline.caveat});
  }
  if (baseline.holds_cost || count.holds_cost)
    traps.push_back({"cost", "a count includes a cost of barecount's own, which did not repeat"});
  // It only ever adds.
  if ((worst.unexplained > 0 ? count : baseline).machine().speclockmap == true) {
    traps.push_back({"speclockmap",
                     "SpecLockMap was on under Linux, so work past a locked instruction may count twice: "
                     "turn it off with rr's zen_workaround.py"});
  }
  const auto exact_reference = static_cast<long double>(reference.value);
  if (const auto trap = wrapped(worst.unexplained)) {
    traps.push_back(*trap);
  } else if (const auto ratio = whole_ratio(exact_reference + worst.unexplained, exact_reference)) {
    traps.push_back(*ratio);
  }
  for (const Cause moved : {Cause::Migrations, Cause::ContextSwitches}) {
    const LoadedDose* const dose = worst.sample.count->dose(moved);
    if (dose == nullptr || dose->samples[worst.sample.index] <= 0) continue;
    traps.push_back({name_of(moved), moved == Cause::Migrations
                                         ? "the program moved between cores"
                                         : "the program was switched out while it ran"});
  }
  const LoadedMachine& machine = count.machine();
  if (machine.is_import() && !difference.uncounted.empty() && worst.unexplained > 0 &&
      !dose_counted_by(count) && !baseline.machine().is_import())
    traps.push_back(missing_doses(difference, results));
  if (!difference.missing.empty()) traps.push_back(missing_effects(difference));
  return traps;
}

}  // namespace barecount::compare
