#include "host/compare/join.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <utility>

#include "host/compare/event_keys.h"
#include "host/compare/expected.h"
#include "host/compare/programs.h"
#include "host/errors.h"

namespace barecount::compare {
namespace {

// One machine's counts in one file.
struct FileCounts {
  size_t file;
  const LoadedMachine* machine;
  std::vector<LoadedCount*> counts;
  CoreType core_type = CoreType::Uniform;
};

std::vector<FileCounts> groups_of(LoadedResults& results, std::optional<size_t> baseline_file) {
  std::vector<FileCounts> groups;
  std::map<std::pair<size_t, const LoadedMachine*>, size_t> places;
  for (LoadedCount& count : results.counts) {
    const auto [entry, is_new] = places.try_emplace({count.run->file, count.run->machine}, groups.size());
    if (is_new) groups.push_back({count.run->file, count.run->machine, {}});
    groups[entry->second].counts.push_back(&count);
  }
  std::ranges::stable_sort(groups, {}, [&](const FileCounts& group) {
    return std::pair{group.file != baseline_file, rank_of(*group.machine)};
  });
  if (groups.empty()) throw InputError{"these files hold no counts"};
  if (baseline_file && groups[0].file != *baseline_file) {
    throw InputError{fmt::format("the baseline, {}, holds no counts", results.files[*baseline_file])};
  }
  return groups;
}

std::set<CoreType> core_types_in(const FileCounts& group) {
  std::set<CoreType> types;
  for (const LoadedCount* count : group.counts) {
    if (!count->samples.empty() || !group.machine->is_import()) types.insert(count->core.type);
  }
  return types;
}

// Two machines that have no type of core in common would have no row in common either.
bool have_unlike_cores(const std::vector<FileCounts>& groups) {
  using Identity =
      std::tuple<std::string_view, std::string_view, std::optional<uint32_t>, std::optional<uint32_t>>;
  std::map<Identity, std::set<CoreType>> machines;
  for (const FileCounts& group : groups) {
    const LoadedMachine& machine = *group.machine;
    if (!machine.is_import())
      machines[{machine.label, machine.vendor, machine.family, machine.model}].merge(core_types_in(group));
  }
  std::set<std::set<CoreType>> kinds;
  for (const auto& [identity, types] : machines) kinds.insert(types);
  return std::ranges::any_of(kinds, [&](const std::set<CoreType>& one) {
    return std::ranges::any_of(
        kinds, [&](auto& other) { return std::ranges::find_first_of(one, other) == one.end(); });
  });
}

// The type that a count with none is taken to have: the baseline's only one, or else the only one of any
// file.
CoreType assumed_core_type(const std::vector<FileCounts>& groups) {
  std::set<CoreType> types = core_types_in(groups[0]);
  if (types.size() != 1 || types.contains(CoreType::Uniform)) {
    for (const FileCounts& group : groups) types.merge(core_types_in(group));
  }
  types.erase(CoreType::Uniform);
  return types.size() == 1 ? *types.begin() : CoreType::Uniform;
}

// Under --by-name, a second build in one file is another source, and not more samples.
std::vector<FileCounts> split_group(const FileCounts& group, bool by_build, bool by_core_type) {
  if (!by_build && !by_core_type) return {group};
  std::unordered_map<Name, std::map<Name, size_t>> builds;
  std::map<std::pair<size_t, CoreType>, FileCounts> parts;
  for (LoadedCount* count : group.counts) {
    std::map<Name, size_t>& hashes = builds[count->program];
    const size_t build = hashes.try_emplace(by_build ? count->hash : Name{}, hashes.size()).first->second;
    const CoreType type = by_core_type ? count->core.type : CoreType::Uniform;
    parts.try_emplace({build, type}, FileCounts{group.file, group.machine, {}, type})
        .first->second.counts.push_back(count);
  }
  std::vector<FileCounts> all;
  all.reserve(parts.size());
  for (auto& [key, part] : parts) all.push_back(std::move(part));
  return all;
}

struct RowKey {
  Name program, name, event, region, conditions;  // The name only where the program is not enough.
  size_t rings_and_core_type;

  bool operator==(const RowKey&) const = default;
};

struct HashRowKey {
  size_t operator()(const RowKey& key) const {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&key), sizeof key});
  }
};

class Joiner {
 public:
  Joiner(LoadedResults& results, const CompareOptions& options)
      : results_(results),
        expectation_(options.expected.empty() ? nullptr
                                              : &prepare_expectation(results, options.has_baseline)),
        groups_(groups_of(results,
                          options.has_baseline && !expectation_ ? std::optional<size_t>{0} : std::nullopt)),
        baseline_machine_(expectation_ ? expectation_->machine : groups_[0].machine),
        has_unlike_cores_(have_unlike_cores(groups_)),
        assumed_core_type_(assumed_core_type(groups_)),
        keys_(results.names),
        joined_{results, options, options.has_baseline || expectation_} {}

  Joined join() {
    for (const FileCounts& group : groups_) programs_.learn(group.counts);
    rows_.reserve(results_.counts.size());
    if (expectation_)
      joined_.columns.push_back({.machine = expectation_->machine, .files = {expectation_->file}});
    for (const FileCounts& group : groups_) {
      read_events(group);
      for (const FileCounts& part : split_group(group, joined_.options.by_name, has_unlike_cores_)) add(part);
    }
    for (const LoadedEffect& effect : results_.effects) {
      joined_.effects.add(effect, keys_.key_of(*effect.run->machine, effect.core.type, effect.event));
    }
    if (expectation_) add_expectations(joined_, *expectation_, keys_, results_);
    label_columns(joined_);
    if (!joined_.baseline_was_chosen) find_own_baselines(joined_.columns);
    return std::move(joined_);
  }

 private:
  CoreType core_type_of(const LoadedCount& count) const {
    return count.core.type == CoreType::Uniform ? assumed_core_type_ : count.core.type;
  }

  CoreType import_core_type(const LoadedCount& count) const {
    if (count.core.type != CoreType::Uniform) return count.core.type;
    if (expectation_) return baseline_machine_->effects_core_type;
    return has_unlike_cores_ ? groups_[0].counts[0]->core.type : assumed_core_type_;
  }

  JoinedRow& row_of(const LoadedCount& count) {
    const auto [name, program] = programs_.program_of(count);
    const Rings rings = count.event.rings.value_or(Rings::User);
    const CoreType core_type = has_unlike_cores_ ? CoreType::Uniform : core_type_of(count);
    const RowKey key{
        program,          program.empty() || programs_.has_several_names(program) ? name : Name{},
        count.event_key,  count.region,
        count.conditions, static_cast<size_t>(rings) << 8 | static_cast<size_t>(core_type)};
    JoinedRow*& row = rows_[key];
    if (row == nullptr)
      row = &joined_.rows.emplace_back(JoinedRow{{}, program.empty() ? name : program, core_type});
    return *row;
  }

  void read_events(const FileCounts& group) {
    const bool is_import = group.machine->is_import();
    for (LoadedCount* count : group.counts) {
      count->event_key = is_import ? keys_.key_of(*baseline_machine_, import_core_type(*count), count->event)
                                   : keys_.key_of(*group.machine, count->core.type, count->event);
    }
    if (is_import) {
      take_doses_from_siblings(group.counts, results_);
      settle_rings(group.counts);
    }
  }

  void add(const FileCounts& group) {
    std::vector<JoinedRow*> rows;
    for (const LoadedCount* count : group.counts) rows.push_back(&row_of(*count));
    const uint16_t column = column_for(group, rows);
    for (size_t index = 0; index < rows.size(); ++index) {
      LoadedCount& count = *group.counts[index];
      count.column = column;
      auto& counts = rows[index]->counts;
      counts.insert(std::ranges::upper_bound(counts, column, {}, &LoadedCount::column), &count);
      if (!count.samples.empty() && column == counts[0]->column) {
        int64_t& largest = joined_.largest_counts[rows[index]->program];
        largest = std::max(largest, count.samples[0]);
      }
    }
  }

  // Files from one machine share a column as long as they have no row in common.
  uint16_t column_for(const FileCounts& group, std::vector<JoinedRow*> rows) {
    std::bitset<kMaxColumns> taken;
    taken[0] = joined_.baseline_was_chosen;
    std::sort(rows.begin(), rows.end());
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    for (const JoinedRow* row : rows) {
      for (const LoadedCount* count : row->counts) taken[count->column] = true;
    }
    std::vector<SourceColumn>& columns = joined_.columns;
    size_t column = 0;
    while (column < columns.size() && (taken[column] || columns[column].machine != group.machine ||
                                       columns[column].core_type != group.core_type))
      ++column;
    if (column == kMaxColumns) {
      throw InputError{
          fmt::format("more than {} sources: concatenate the files from one machine", kMaxColumns)};
    }
    if (column == columns.size()) columns.push_back({group.machine, group.core_type});
    columns[column].files.push_back(group.file);
    return static_cast<uint16_t>(column);
  }

  LoadedResults& results_;
  const LoadedRun* expectation_;
  std::vector<FileCounts> groups_;
  const LoadedMachine* baseline_machine_;
  bool has_unlike_cores_;
  CoreType assumed_core_type_;
  EventKeys keys_;
  Joined joined_;
  ProgramIndex programs_{results_};
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<RowKey, JoinedRow*, HashRowKey> rows_{&arena_};
};

}  // namespace

size_t rank_of(const LoadedMachine& machine) {
  return static_cast<size_t>(machine.source.value_or(Source::Import)) + (machine.source ? 0 : 1);
}

bool Joined::has_many_machines() const {
  constexpr size_t kMostMachines = 3, kMostSources = 6;
  const auto imports =
      static_cast<size_t>(std::ranges::count_if(columns, &LoadedMachine::is_import, &SourceColumn::machine));
  return options.expected.empty() &&
         (columns.size() - imports > kMostMachines || columns.size() > kMostSources);
}

std::vector<JoinedCell> JoinedRow::cells() const {
  std::vector<JoinedCell> cells;
  cells.reserve(counts.size());
  for (auto start = counts.begin(); start != counts.end();) {
    const auto end =
        std::ranges::upper_bound(start, counts.end(), (*start)->column, {}, &LoadedCount::column);
    cells.emplace_back(std::exchange(start, end), end);
  }
  return cells;
}

Joined join(LoadedResults& results, const CompareOptions& options) {
  settle_programs(results, options.by_name);
  return Joiner{results, options}.join();
}

}  // namespace barecount::compare
