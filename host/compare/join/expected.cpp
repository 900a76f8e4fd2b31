// --expected.
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "host/compare/join/join.h"
#include "host/read/import/spelling.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

// A run with no OS is there for its effects, unless it has the same program or there is nothing else.
void keep_readings(LoadedResults& results) {
  std::erase_if(results.counts, [](const LoadedCount& count) { return count.study.has_value(); });
  std::set<std::string_view> programs;
  for (const LoadedCount& count : results.counts) {
    if (!count.machine().is_bare()) programs.insert(count.benchmark.label);
  }
  std::erase_if(results.counts,
                [&](auto& count) { return !programs.empty() && !programs.contains(count.benchmark.label); });
  if (results.counts.empty())
    throw InputError{"--expected needs a reading to explain: name a file with perf's output too"};
}

// The effects of a study, or else the calibrated costs, of one machine. Nothing where no file has any.
const LoadedEffect* effect_to_use(const LoadedResults& results) {
  const auto is_usable = [&](const LoadedEffect& effect) {
    return effect.per && effect.run->machine->is_bare() && (!results.has_baseline || effect.run->file == 0);
  };
  const bool has_study = std::ranges::any_of(
      results.effects, [&](auto& effect) { return is_usable(effect) && !effect.calibrated_width; });
  const LoadedEffect* first = nullptr;
  for (const LoadedEffect& effect : results.effects) {
    if (!is_usable(effect) || (has_study && effect.calibrated_width)) continue;
    if (first == nullptr) first = &effect;
    if (first->run->machine == effect.run->machine) continue;
    const std::string &one = results.files[first->run->file], &other = results.files[effect.run->file];
    throw InputError{
        one == other
            ? one + " holds the effects of several machines: give those of one"
            : fmt::format("{} and {} hold the effects of different machines: choose one with --baseline", one,
                          other)};
  }
  return first;
}

// Keeps those that pass, if any does.
void prefer(std::vector<JoinedRow*>& rows, const std::function<bool(const LoadedCount&)>& passes) {
  if (std::ranges::any_of(rows, [&](const JoinedRow* row) { return passes(row->first()); }))
    std::erase_if(rows, [&](const JoinedRow* row) { return !passes(row->first()); });
}

// With no event named, the count is of instructions, or else of the only event that is no dose. Whether an
// event was counted does not change which one is meant.
std::vector<JoinedRow*> rows_for(const Expectation& expectation, std::string_view event_key, Joined& joined) {
  std::vector<JoinedRow*> rows;
  std::set<std::string> events;
  for (JoinedRow& row : joined.rows) {
    if (!row.first().unit.empty() && row.first().unit != "count") continue;
    events.emplace(row.first().event.label);
    if (expectation.event.empty() || row.first().event_key == event_key) rows.push_back(&row);
  }
  if (events.empty()) throw InputError{"--expected needs a reading to explain, but nothing was counted"};
  const std::optional<Rings> rings = import::read_spelling(expectation.event).rings;
  prefer(rows, [](const LoadedCount& count) { return count.event_key == "instructions"; });
  prefer(rows, [](const LoadedCount& count) { return !dose_counted_by(count); });
  prefer(rows, [&](auto& count) { return count.rings() == rings.value_or(Rings::User); });
  prefer(rows, [](const LoadedCount& count) { return count.subject.region.empty(); });
  const auto other_than_first = [&](auto member) {
    return std::ranges::find_if(rows, [&](const JoinedRow* row) { return member(*row) != member(*rows[0]); });
  };
  if (rows.empty() || other_than_first([](auto& row) { return row.first().event_key; }) != rows.end()) {
    throw InputError{fmt::format("{}: write --expected EVENT=N, with {}",
                                 rows.empty() ? "no file has a count of " + expectation.event
                                              : "it is not clear which event is expected",
                                 listed({events.begin(), events.end()}, "or"))};
  }
  const LoadedCount& meant = rows[0]->first();
  std::erase_if(rows, [](const JoinedRow* row) { return !has_samples(row->counts); });
  if (rows.empty()) {
    throw InputError{as_string(meant.event_key, " were not counted, so --expected has no reading to explain",
                               wrap_if_nonempty(": ", meant.refusal() ? meant.refusal()->reason : ""))};
  }
  const auto other = other_than_first([](auto& row) {
    return std::pair{row.first().work, row.first().subject.region};
  });
  if (other != rows.end()) {
    throw InputError{
        fmt::format("--expected is the count of one program, but here are {} and {}: split the files",
                    subject_text(*rows[0]), subject_text(**other))};
  }
  return rows;
}

}  // namespace

const LoadedRun& prepare_expectation(LoadedResults& results) {
  keep_readings(results);
  const LoadedEffect* const effect = effect_to_use(results);
  // With no effects, a reading may still name its CPU.
  const auto named =
      std::ranges::find_if(results.counts, [](auto& count) { return count.machine().family.has_value(); });
  LoadedMachine& machine = results.machines.emplace_back();
  if (effect || named != results.counts.end()) machine = effect ? *effect->run->machine : named->machine();
  machine.source_name = "expected";
  machine.is_expectation = true;
  if (effect) {
    machine.effects_machine = effect->run->machine;
    machine.effects_core_type = effect->core.type;
  } else {
    machine.source = machine.is_model() ? Source::Model : Source::Hardware;
    results.files.emplace_back();
  }
  return results.runs.emplace_back(
      LoadedRun{"", effect ? effect->run->file : results.files.size() - 1, &machine, {}, true});
}

void add_expectations(Joined& joined, const LoadedRun& run, EventKeys& keys, LoadedResults& results) {
  const CoreType effects_type = run.machine->effects_core_type;
  std::map<JoinedRow*, int64_t> expected;
  for (const Expectation& expectation : joined.options.expected) {
    const std::string_view key = keys.key_of(*run.machine, effects_type, {expectation.event});
    for (JoinedRow* row : rows_for(expectation, key, joined)) {
      if (!expected.emplace(row, expectation.count).second)
        throw InputError{as_string("--expected is given twice for ", row->first().event.label)};
    }
  }
  for (const auto& [row, value] : expected) {
    LoadedCount& count = results.counts.emplace_back(row->first());
    count.run = &run;
    count.program_record = &results.programs.front();
    count.column = 0;
    count.caveat = {};
    count.holds_system_calls = false;
    count.expected = value;
    count.samples = copy_into(results.arena, std::array{value});
    count.outcome = Figures{.samples = count.samples};
    if (count.core.type == CoreType::Uniform || effects_type == CoreType::Uniform)
      count.core.type = effects_type;
    row->counts.insert(row->counts.begin(), &count);
    joined.largest_counts[count.work] = std::max(joined.largest_counts[count.work], value);
  }
  std::erase_if(joined.rows, [](const JoinedRow& row) { return row.first().column != 0; });
}

}  // namespace barecount::compare
