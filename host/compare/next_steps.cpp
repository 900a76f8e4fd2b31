// The commands that measure what an explanation lacks.
#include <fmt/core.h>

#include "host/compare/event_keys.h"
#include "host/compare/wording.h"
#include "host/model/profile.h"
#include "host/read/import/spelling.h"
#include "host/system/process.h"
#include "host/system/terminal.h"
#include "kernel/core/events/tables.h"

namespace barecount::compare {
namespace {

// The model's profile that alone has this brand, or else a placeholder, and its options.
std::string profile_of(const LoadedMachine& machine) {
  static const auto names = [] {
    std::map<std::string, std::string, std::less<>> by_brand;
    for (const model::Profile& profile : model::profiles()) {
      const auto [entry, is_new] = by_brand.try_emplace(profile.cpuid[0].brand(), profile.name);
      if (!is_new) entry->second = "NAME";
    }
    return by_brand;
  }();
  const auto found = names.find(machine.cpu);
  return (found != names.end() ? found->second : "NAME") + with(",", joined(machine.options, ","));
}

std::string words_for(const std::vector<Cause>& causes, std::string_view last_word) {
  std::vector<std::string> words;
  words.reserve(causes.size());
  for (const Cause cause : causes) words.emplace_back(kCauseWords[cause]);
  return listed(words, last_word);
}

std::string raw_name(uint64_t code) { return fmt::format("r{:04x}", code); }

// A hybrid CPU has a PMU for each type of core.
std::string in_user_mode(std::string_view event, CoreType core_type) {
  if (core_type == CoreType::Uniform) return as_string(event, ":u");
  return as_string(core_type == CoreType::Efficient ? "cpu_atom/" : "cpu_core/", event, "/u");
}

// How perf spells the count's event, in user mode.
std::string perf_event(const LoadedCount& count, const LoadedCount& baseline, std::optional<Uarch> uarch) {
  const std::string_view label = count.event.label;
  const bool is_perfs = count.machine().tool == import::kPerf && label.find(' ') == std::string_view::npos;
  if (is_perfs && count.event.rings == Rings::User) return std::string{label};
  const import::Spelling spelling = import::read_spelling(label);
  const std::optional<Portable> meaning = find_portable(*count.event_key);
  const TableEntry* const entry = uarch && meaning ? find_entry(*uarch, *meaning) : nullptr;
  const bool is_generic =
      meaning == Portable::Instructions || meaning == Portable::Branches || meaning == Portable::Cycles;
  return in_user_mode(spelling.code                       ? raw_name(*spelling.code)
                      : entry && !is_generic && !is_perfs ? raw_name(entry->code)
                                                          : spelling.name,
                      baseline.core.type);
}

// perf prints the words of a command with no quotes.
std::string command_of(const LoadedCount& count, const LoadedResults& results) {
  const auto program = results.programs.find({count.run, count.benchmark});
  if (program == results.programs.end() || program->second.command.empty()) return "PROGRAM";
  const std::vector<std::string_view> words = import::split_words(*program->second.command);
  return shell_quoted({words.begin(), words.end()});
}

}  // namespace

TrapNote missing_effects(const Difference& difference) {
  const LoadedCount& baseline = *difference.reference().count;
  const LoadedMachine& machine = baseline.machine();
  // Another tool's spelling may be none of ours.
  const bool is_ours = !machine.is_import() && !machine.is_expectation;
  const std::string event = shell_quoted({is_ours ? std::string{baseline.event.label} : *baseline.event_key});
  const std::string command =
      machine.source == Source::Vm
          ? fmt::format("`barecount run determinism --accel kvm -e {} -o FILE`", event)
      : machine.is_model()
          ? fmt::format("`barecount run determinism {}--cpu {} -e {} -o FILE`",
                        machine.hypervisor == "KVM" ? "--accel kvm-on-model " : "", profile_of(machine),
                        event)
          : fmt::format("`barecount image determinism -e {} -o stick.img` on that machine", event);
  return {"missing-effects",
          fmt::format("the effect of {} on this event was not measured: measure it with {}, and {}",
                      words_for(difference.missing, "and"), command,
                      machine.is_bare() ? "add the results to this comparison"
                                        : "make a run with no OS the baseline")};
}

TrapNote missing_doses(const Difference& difference, const LoadedResults& results) {
  const LoadedCount &count = difference.count(), &baseline = *difference.reference().count;
  const std::optional<Uarch> uarch = uarch_of(baseline.machine(), baseline.core.type);
  const TableEntry* const interrupts = uarch ? find_entry(*uarch, Portable::Interrupts) : nullptr;
  std::vector<std::string> events{perf_event(count, baseline, uarch), "page-faults:u"};
  std::string remark;
  if (interrupts) {
    events.push_back(in_user_mode(raw_name(interrupts->code), baseline.core.type));
    remark = as_string(raw_name(interrupts->code), " counts interrupts on ", name_of(*uarch),
                       with(", but ", interrupts->nature.caveat));
  } else if (uarch) {
    remark = as_string(name_of(*uarch), " has no event for interrupts, but `barecount linux` gives a bound");
  } else {
    remark = fmt::format(
        "Add your CPU's event for interrupts, such as {}:u on Skylake or {}:u on Zen 2; "
        "`barecount list events --cpu NAME` gives it",
        raw_name(find_entry(Uarch::Skylake, Portable::Interrupts)->code),
        raw_name(find_entry(Uarch::Zen2, Portable::Interrupts)->code));
  }
  return {"missing-doses",
          fmt::format(
              "{} in user mode were not measured in this run: count them with `perf stat -e {} -- {}`. {}",
              words_for(difference.uncounted, "and"), shell_quoted({joined(events, ",")}),
              command_of(count, results), remark)};
}

}  // namespace barecount::compare
