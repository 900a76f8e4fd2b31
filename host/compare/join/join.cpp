#include "host/compare/join/join.h"

#include <algorithm>
#include <bitset>
#include <utility>

#include "host/errors.h"
#include "host/system/process.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

using Counts = std::vector<LoadedCount*>;

struct CoreTypes {
  bool are_unlike = false;  // Two machines have no type in common, and so would have no row in common either.
  CoreType assumed =
      CoreType::Uniform;  // For a count with none: the baseline's only one, or else any file's.
};

CoreTypes core_types_in(const Counts& counts) {
  std::map<std::tuple<std::string_view, std::string_view, std::optional<uint32_t>, std::optional<uint32_t>>,
           std::bitset<3>>
      by_machine;
  std::set<CoreType> of_baseline, all;
  for (const LoadedCount* count : counts) {
    const LoadedMachine& machine = count->machine();
    if (machine.is_import() && count->samples.empty()) continue;
    if (!machine.is_import())
      by_machine[{machine.label, machine.vendor, machine.family, machine.model}].set(
          static_cast<size_t>(count->core.type));
    if (count->run->order == counts[0]->run->order) of_baseline.insert(count->core.type);
    if (count->core.type != CoreType::Uniform) all.insert(count->core.type);
  }
  CoreTypes types;
  for (const auto& one : by_machine) {
    for (const auto& other : by_machine) types.are_unlike |= (one.second & other.second).none();
  }
  if (of_baseline.size() == 1) types.assumed = *of_baseline.begin();
  if (types.assumed == CoreType::Uniform && all.size() == 1) types.assumed = *all.begin();
  return types;
}

// An import names no CPU, so its events are read last, and as the first source that names one reads them.
void read_events(const Counts& counts, CoreTypes types, const LoadedMachine* expectation, EventKeys& keys) {
  const LoadedMachine* cpu = expectation;
  for (LoadedCount* count : counts) {
    if (count->machine().is_import()) continue;
    if (!cpu) cpu = &count->machine();
    count->event_key = keys.key_of(count->machine(), count->core.type, count->event);
  }
  const CoreType usual = expectation        ? expectation->effects_core_type
                         : types.are_unlike ? counts[0]->core.type
                                            : types.assumed;
  for (LoadedCount* count : counts) {
    if (count->machine().is_import())
      count->event_key =
          keys.key_of(cpu ? *cpu : counts[0]->machine(),
                      count->core.type == CoreType::Uniform ? usual : count->core.type, count->event);
  }
}

// Files from one machine share a column as long as they have no row in common.
uint16_t place_column(const SourceColumn& wanted, std::vector<JoinedRow*> rows, Joined& joined) {
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  std::bitset<kMaxColumns> taken;
  taken[0] = joined.baseline_was_chosen;
  for (const JoinedRow* row : rows) {
    for (const LoadedCount* count : row->counts) taken[count->column] = true;
  }
  std::vector<SourceColumn>& columns = joined.columns;
  const auto kind_of = [&](const SourceColumn& one) {
    return std::tuple{one.machine, one.core_type, one.build, joined.baseline_was_chosen && one.files[0] == 0};
  };
  size_t column = 0;
  while (column < columns.size() && (taken[column] || kind_of(columns[column]) != kind_of(wanted))) ++column;
  if (column == kMaxColumns)
    throw InputError{
        as_string("more than ", kMaxColumns, " sources: concatenate the files from one machine")};
  column == columns.size() ? columns.push_back(wanted) : columns[column].files.push_back(wanted.files[0]);
  return static_cast<uint16_t>(column);
}

void place_counts(const Counts& counts, CoreTypes types, Joined& joined) {
  using Order = decltype(LoadedRun::order);
  using RowKey =
      std::tuple<const Work*, std::string_view, Rings, CoreType, std::string_view, std::vector<std::string>>;
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::map<RowKey, JoinedRow*> rows{&arena};
  std::pmr::map<std::pair<Order, const Work*>, std::pmr::vector<const LoadedCount*>> builds{&arena};
  std::map<std::tuple<Order, size_t, CoreType>, std::pair<Counts, std::vector<JoinedRow*>>> sources;
  for (LoadedCount* count : counts) {
    // A second build of a program in one file is another source, and not more samples. So is the same build
    // with other libraries or in another world, and another run of our CSV, which does not show those.
    auto& known = builds[{count->run->order, count->work}];
    const auto is_same_build = [&](const LoadedCount* other) {
      return other->benchmark.hash == count->benchmark.hash && other->has_same_libraries(*count) &&
             (other->run == count->run || !count->machine().is_import() || !count->has_hash()) &&
             (other->program_record->world == World::Linux) == (count->program_record->world == World::Linux);
    };
    const auto build = static_cast<size_t>(std::ranges::find_if(known, is_same_build) - known.begin());
    if (build == known.size()) known.push_back(count);
    const CoreType own_type = count->core.type, row_type = types.are_unlike                ? CoreType::Uniform
                                                           : own_type == CoreType::Uniform ? types.assumed
                                                                                           : own_type;
    JoinedRow*& row = rows[{count->work, count->event_key, count->rings(), row_type, count->subject.region,
                            count->subject.conditions}];
    if (row == nullptr) row = &joined.rows.emplace_back(JoinedRow{{}, row_type});
    auto& [own_counts, own_rows] =
        sources[{count->run->order, build, types.are_unlike ? own_type : CoreType::Uniform}];
    own_counts.push_back(count);
    own_rows.push_back(row);
  }
  for (const auto& [source, placed] : sources) {
    const auto& [own_counts, own_rows] = placed;
    const LoadedRun& run = *own_counts[0]->run;
    const uint16_t column = place_column(
        {run.machine, std::get<2>(source), std::get<1>(source), "", {run.file}}, own_rows, joined);
    for (size_t index = 0; index < own_counts.size(); ++index) {
      const auto [count, row] = std::pair{own_counts[index], own_rows[index]};
      count->column = column;
      row->counts.insert(std::ranges::upper_bound(row->counts, column, {}, &LoadedCount::column), count);
      int64_t& largest = joined.largest_counts[count->work];
      if (!count->samples.empty() && column == row->first().column)
        largest = std::max(largest, count->samples[0]);
    }
  }
}

}  // namespace

bool Joined::has_many_machines() const {
  constexpr size_t kMostMachines = 3, kMostSources = 6;
  const auto imports =
      static_cast<size_t>(std::ranges::count_if(columns, &LoadedMachine::is_import, &SourceColumn::machine));
  return options.expected.empty() &&
         (columns.size() - imports > kMostMachines || columns.size() > kMostSources);
}

JoinedCell Joined::reference_for(const JoinedRow& row, uint16_t column) const {
  const std::optional<uint16_t> own = columns[column].own_baseline;
  if (baseline_was_chosen) return own.value_or(0) == column ? JoinedCell{} : row.cell(own.value_or(0));
  if (own && has_samples(row.cell(*own))) return row.cell(*own);
  const auto barest = std::ranges::find_if_not(row.counts, &Integers::empty, &LoadedCount::samples);
  return barest != row.counts.end() && (*barest)->column < column ? row.cell((*barest)->column)
                                                                  : JoinedCell{};
}

std::vector<JoinedCell> JoinedRow::cells() const {
  std::vector<JoinedCell> all;
  for (size_t index = 0; index < counts.size(); index += all.back().size())
    all.push_back(cell(counts[index]->column));
  return all;
}

std::string subject_text(const LoadedCount& count, CoreType core_type) {
  Subject subject = count.subject;
  subject.label += wrap_if_nonempty(" -- ", shell_quoted(subject.arguments));
  subject.core_type = core_type;
  if (count.study) subject.swept.clear();
  return subject.text(Subject::Code::Whole);
}

std::string listed(const std::vector<std::string>& items, std::string_view last_word) {
  if (items.size() < 2) return joined(items, "");
  return as_string(joined({items.begin(), items.end() - 1}, ", "), ' ', last_word, ' ', items.back());
}

Joined join(LoadedResults& results, const CompareOptions& options) {
  identify_programs(results, options.by_name);
  const LoadedRun* const expectation = options.expected.empty() ? nullptr : &prepare_expectation(results);
  Counts counts;
  for (LoadedCount& count : results.counts) counts.push_back(&count);
  const auto order_of = [](const LoadedCount* count) { return count->run->order; };
  if (!std::ranges::is_sorted(counts, {}, order_of)) std::ranges::stable_sort(counts, {}, order_of);
  if (counts.empty()) throw InputError{"these files hold no counts"};
  if (results.has_baseline && !expectation && counts[0]->run->file != 0)
    throw InputError{as_string("the baseline, ", results.files[0], ", holds no counts")};

  Joined joined{results, options, results.has_baseline || expectation};
  if (expectation) joined.columns.push_back({.machine = expectation->machine, .files = {expectation->file}});
  EventKeys keys{results};
  const CoreTypes types = core_types_in(counts);
  read_events(counts, types, expectation ? expectation->machine : nullptr, keys);
  complete_imports(results);
  place_counts(counts, types, joined);
  for (LoadedEffect& effect : results.effects)
    effect.event_key = keys.key_of(*effect.run->machine, effect.core.type, effect.event);
  if (expectation) add_expectations(joined, *expectation, keys, results);
  label_columns(joined);
  find_own_baselines(joined);
  return joined;
}

}  // namespace barecount::compare
