#include "host/compare/traps.h"

#include <fmt/core.h>

#include <cmath>

#include "host/compare/wording.h"
#include "host/import/reading.h"
#include "host/model/profile.h"
#include "host/system/process.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

bool differ(Name left, Name right) { return !left.empty() && !right.empty() && left != right; }

bool are_different_cpus(const Machine& left, const Machine& right) {
  if (left.family.empty() || right.family.empty()) return differ(left.cpu, right.cpu);
  return differ(left.vendor, right.vendor) || differ(left.family, right.family) ||
         differ(left.model, right.model) || differ(left.stepping, right.stepping);
}

std::optional<Trap> whole_ratio(long double value, long double reference) {
  constexpr long double kLeast = 100, kTolerance = 0.005L, kLargest = 256;
  if (value < kLeast || reference < kLeast) return std::nullopt;
  const long double ratio = std::max(value, reference) / std::min(value, reference),
                    whole = std::round(ratio);
  if (whole < 2 || whole > kLargest || std::abs(ratio - whole) > kTolerance) return std::nullopt;
  const int times = static_cast<int>(whole);
  if (value > reference) {
    return Trap{"ratio",
                fmt::format("{} times the baseline: look for runs, threads or CPUs that were added up, "
                            "another input size, or an event that counts uops",
                            times)};
  }
  return Trap{"ratio",
              fmt::format("1/{} of the baseline: look for a counter that was shared and not scaled, one "
                          "thread of several, or another input size",
                          times)};
}

std::optional<Trap> wrapped(int64_t unexplained) {
  constexpr long double kNear = 1 << 20;
  for (const int bits : {48, 47, 40, 32, 31}) {
    const long double range = std::ldexp(1.0L, bits), turns = std::round(unexplained / range);
    if (turns == 0 || std::abs(unexplained - turns * range) > kNear) continue;
    return Trap{"wrapped",
                fmt::format("the remainder is close to {} x 2^{}: a counter or a variable of {} bits "
                            "seems to have wrapped",
                            static_cast<int64_t>(turns), bits, bits)};
  }
  return std::nullopt;
}

// The model's profile that alone has this brand, or else a placeholder.
std::string profile_of(const Machine& machine) {
  static const auto names = [] {
    std::map<std::string, std::string> by_brand;
    for (const model::Profile& profile : model::profiles()) {
      const auto [entry, is_new] = by_brand.try_emplace(profile.cpuid[0].brand(), profile.name);
      if (!is_new) entry->second = "NAME";
    }
    return by_brand;
  }();
  const auto found = names.find(*machine.cpu);
  return found != names.end() ? found->second : "NAME";
}

Trap missing_effects(const Difference& difference) {
  const Count& baseline = *difference.reference().count;
  std::vector<std::string> causes;
  for (const Disturbance cause : difference.missing) causes.emplace_back(kCauseWords[cause]);
  const std::string event = shell_quoted({*baseline.event.spelling});
  const Machine& machine = baseline.machine();
  const std::string command =
      *machine.source == "vm" ? fmt::format("`barecount run determinism --accel kvm -e {} -o FILE`", event)
      : machine.is_model()
          ? fmt::format("`barecount run determinism --cpu {} -e {} -o FILE`", profile_of(machine), event)
          : fmt::format("`barecount image determinism -e {} -o stick.img` on that machine", event);
  return {"missing-effects",
          fmt::format("the baseline has no effect of {} on this event: measure that with {}, and {}",
                      listed(causes, "or"), command,
                      machine.is_bare ? "add its results" : "make a run with no OS the baseline")};
}

void add_tool_traps(const Count& count, const Difference& difference, std::vector<Trap>& traps) {
  const std::string &tool = *count.machine().tool, &event = *count.event_key;
  if (tool == import::kLackey && (event == "instructions" || event == "conditional-branches")) {
    traps.push_back(
        {"rep", "lackey counts each iteration of a rep instruction; a CPU and exp-bbv count it once"});
  }
  if (tool == import::kCsv && event == "instructions" && difference.median().unexplained != 0 &&
      !difference.guess) {
    traps.push_back(
        {"rep", "if this is from Pin: it counts each iteration of a rep instruction, and a CPU once"});
  }
  if (tool == import::kPerf && count.event.ring.empty()) {
    traps.push_back({"ring", "perf's event has no :u, so it may hold the kernel's work too"});
  }
  if (*count.status == "estimate") {
    traps.push_back(
        {"estimate", "an estimate, not a count" + (count.caveat.empty() ? "" : ": it " + *count.caveat)});
  }
}

void add_program_traps(const Count& count, const Results& results, std::vector<Trap>& traps) {
  const auto program = results.programs.find({count.run, count.benchmark});
  if (program == results.programs.end()) return;
  if (program->second.dynamic) {
    traps.push_back({"dynamic",
                     "a dynamic program: the loader's work depends on the libraries and the "
                     "environment, so link it with -static"});
  }
  for (const Name note : program->second.notes) traps.push_back({"note", *note});
}

}  // namespace

std::vector<Trap> traps_between(const Column& baseline, const Column& other) {
  const Machine &left = *baseline.machine, &right = *other.machine;
  std::vector<Trap> traps;
  const auto add = [&](std::string_view kind, std::string_view text) {
    traps.push_back({kind, fmt::format("{} and {}: {}", baseline.label, other.label, text)});
  };
  const auto is_silicon = [](const Machine& machine) { return !machine.is_model() && !machine.is_simulated; };
  if (*left.source == "unknown" || *right.source == "unknown") {
    add("unknown-source", "a run has no machine record, so its counts may be a model's");
  } else if ((left.is_model() && is_silicon(right)) || (right.is_model() && is_silicon(left))) {
    add("model", "a model against hardware; the model's effects are published figures, not this CPU's");
  }
  if (are_different_cpus(left, right)) {
    add("different-cpus", "different CPUs; an event or an effect on one need not be the same on the other");
  } else if (differ(left.microcode, right.microcode) && !left.is_model() && !right.is_model()) {
    add("different-microcode",
        fmt::format("different microcode, {} and {}", *left.microcode, *right.microcode));
  }
  if (left.is_import() || right.is_import()) {
    add("by-name", "joined by name; an import does not show that the program and the CPU were the same");
  }
  return traps;
}

std::vector<Trap> traps_in(const Difference& difference, const Results& results) {
  std::vector<Trap> traps;
  if (difference.is_equal() && *difference.count().status != "estimate") return traps;
  const Sample& reference = difference.reference();
  const Count &count = difference.count(), &baseline = *reference.count;
  const Split& worst = difference.worst();
  for (const Count* each : {&baseline, &count}) {
    add_tool_traps(*each, difference, traps);
    if (worst.unexplained != 0) add_program_traps(*each, results, traps);
  }
  if (count.expected && baseline.expected && count.expected != baseline.expected) {
    traps.push_back(
        {"different-programs", "the two runs expect different counts, so they did different work"});
  }
  if (worst.unexplained == 0) return traps;

  if (difference.baseline.front().value != difference.baseline.back().value) {
    traps.push_back({"baseline-varies", "the baseline itself varies; its median is the reference"});
  }
  if (!baseline.caveat.empty() && *baseline.status != "estimate") {
    traps.push_back({"near-relative", "the baseline's event " + *baseline.caveat});
  }
  const auto exact_reference = static_cast<long double>(reference.value);
  if (const auto trap = wrapped(worst.unexplained)) {
    traps.push_back(*trap);
  } else if (const auto ratio = whole_ratio(exact_reference + worst.unexplained, exact_reference)) {
    traps.push_back(*ratio);
  }
  for (const Disturbance moved : {Migrations, ContextSwitches}) {
    const Doses* doses = worst.sample.count->doses;
    if (doses == nullptr || (*doses)[moved].samples.empty() ||
        (*doses)[moved].samples[worst.sample.index] <= 0) {
      continue;
    }
    traps.push_back({kDisturbanceNames[moved], moved == Migrations
                                                   ? "the program moved between cores"
                                                   : "the program was switched out while it ran"});
  }
  if (!difference.missing.empty()) traps.push_back(missing_effects(difference));
  return traps;
}

}  // namespace barecount::compare
