#include <algorithm>
#include <tuple>

#include "host/compare/join.h"

namespace barecount::compare {
namespace {

constexpr std::pair<Cause, std::string_view> kSiblings[] = {{Cause::Interrupts, "interrupts"},
                                                            {Cause::Faults, "page-faults"},
                                                            {Cause::ContextSwitches, "context-switches"},
                                                            {Cause::Migrations, "cpu-migrations"}};

// The sibling's samples in the order of the count's. Empty unless each has one from the same run of the tool.
Integers paired(const LoadedCount& count, const LoadedCount& sibling, LoadedResults& results) {
  if (count.invocations.empty() && sibling.invocations.empty()) {
    return count.samples.size() == sibling.samples.size() ? sibling.samples : Integers{};
  }
  if (count.invocations.size() != count.samples.size() ||
      sibling.invocations.size() != sibling.samples.size()) {
    return {};
  }
  const std::span<int64_t> doses = copy_into(results.arena, count.samples);
  const Integers runs = sibling.invocations;
  if (!std::ranges::is_sorted(runs)) return {};
  for (size_t index = 0; index < doses.size(); ++index) {
    const auto found = std::ranges::lower_bound(runs, count.invocations[index]);
    if (found == runs.end() || *found != count.invocations[index] || *found == 0) return {};
    doses[index] = sibling.samples[static_cast<size_t>(found - runs.begin())];
  }
  return doses;
}

}  // namespace

std::optional<Cause> dose_counted_by(const LoadedCount& count) {
  for (const auto& [cause, key] : kSiblings) {
    if (*count.event_key == key) return cause;
  }
  return std::nullopt;
}

void take_doses_from_siblings(std::span<LoadedCount* const> counts, LoadedResults& results) {
  // By run, benchmark, region, conditions, core type and cause.
  std::map<std::tuple<const LoadedRun*, Name, Name, Name, CoreType, Cause>, const LoadedCount*> siblings;
  const auto key_of = [](const LoadedCount& count, CoreType core_type, Cause cause) {
    return std::tuple{count.run, count.benchmark, count.region, count.conditions, core_type, cause};
  };
  for (const LoadedCount* count : counts) {
    const std::optional<Cause> cause = dose_counted_by(*count);
    if (!cause || count->samples.empty() || count->event.rings == Rings::Kernel) continue;
    const LoadedCount*& kept = siblings[key_of(*count, count->core.type, *cause)];
    if (kept == nullptr || count->event.rings == Rings::User) kept = count;
  }
  for (LoadedCount* count : counts) {
    if (count->doses != nullptr) continue;
    Doses* doses = nullptr;
    for (const auto& [cause, key] : kSiblings) {
      auto found = siblings.find(key_of(*count, count->core.type, cause));
      if (found == siblings.end()) found = siblings.find(key_of(*count, CoreType::Uniform, cause));
      if (found == siblings.end()) continue;
      const LoadedCount& sibling = *found->second;
      if (doses == nullptr) count->doses = doses = &results.doses.emplace_back();
      // A scaled figure of interrupts or faults is no dose.
      if (sibling.is_estimate && !count->is_estimate) continue;
      // What struck the kernel, as in a read() into a new page, adds nothing to a count of user mode.
      const bool is_bound = count->event.rings == Rings::User && sibling.event.rings != Rings::User;
      (*doses)[cause] = {paired(*count, sibling, results), results.names(sibling.event.label), is_bound};
    }
  }
}

void settle_rings(std::span<LoadedCount* const> counts) {
  std::set<std::tuple<Name, Name, CoreType>> in_user_mode;
  const auto key_of = [](const LoadedCount& count) {
    return std::tuple{count.benchmark, count.event_key, count.core.type};
  };
  for (const LoadedCount* count : counts) {
    if (count->event.rings == Rings::User) in_user_mode.insert(key_of(*count));
  }
  for (LoadedCount* count : counts) {
    if (!count->event.rings && in_user_mode.contains(key_of(*count))) count->event.rings = Rings::Both;
  }
}

}  // namespace barecount::compare
