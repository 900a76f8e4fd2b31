#include "host/compare/join.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <utility>

#include "host/compare/event_keys.h"
#include "host/errors.h"
#include "host/system/strings.h"

namespace barecount::compare {
namespace {

// In the order of Source, which is from the barest.
constexpr auto kSourceLabels =
    name_list("no OS", "VM", "no OS (model)", "VM (model)", "Linux", "Linux (model)", "import");

size_t rank_of(const LoadedMachine& machine) {
  return machine.source ? static_cast<size_t>(*machine.source) : kSourceLabels.size();
}

// The first release did not record arguments. Such a count takes those of its program in the other runs, if
// the name or else the hash leaves one choice.
void assume_arguments(LoadedResults& results) {
  if (std::ranges::all_of(results.counts, &Texts::empty, &LoadedCount::arguments)) return;
  std::map<std::pair<Name, Name>, Name> programs;  // By hash and name; empty where there are several.
  for (const LoadedCount& count : results.counts) {
    if (count.run->is_first_release) continue;
    for (const Name name : {count.benchmark, Name{}}) {
      Name& program = programs.try_emplace({count.hash, name}, count.program).first->second;
      if (program != count.program) program = {};
    }
  }
  for (LoadedCount& count : results.counts) {
    if (!count.run->is_first_release) continue;
    auto found = programs.find({count.hash, count.benchmark});
    if (found == programs.end()) found = programs.find({count.hash, {}});
    if (found != programs.end() && !found->second.empty()) count.program = found->second;
  }
}

// One machine's counts in one file.
struct FileCounts {
  size_t file;
  const LoadedMachine* machine;
  std::vector<LoadedCount*> counts;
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
  Joiner(LoadedResults& results, std::optional<size_t> baseline_file)
      : results_(results),
        groups_(groups_of(results, baseline_file)),
        keys_(results.names),
        joined_{results, baseline_file.has_value()} {}

  Joined join() {
    const bool needs_names = std::ranges::any_of(results_.counts, &Name::empty, &LoadedCount::hash);
    for (const FileCounts& group : groups_) learn_programs(group, needs_names);
    for (const LoadedCount* count : groups_[0].counts) baseline_core_types_.insert(count->core.type);
    rows_.reserve(results_.counts.size());
    for (const FileCounts& group : groups_) add(group);
    for (const LoadedEffect& effect : results_.effects) {
      joined_.effects.add(effect, keys_.key_of(*effect.run->machine, effect.core.type, effect.event));
    }
    label_columns();
    return std::move(joined_);
  }

 private:
  void learn_programs(const FileCounts& group, bool needs_names) {
    std::pmr::monotonic_buffer_resource arena;
    std::pmr::unordered_map<Name, Name> names{&arena}, hashes{&arena};
    for (const LoadedCount* count : group.counts) {
      if (count->program.empty()) continue;
      // One program under two names may differ in what its records do not show, such as argv[0].
      if (names.try_emplace(count->program, count->benchmark).first->second != count->benchmark) {
        shared_programs_.insert(count->program);
      }
      if (!needs_names) continue;
      Name& hash = hashes.try_emplace(count->benchmark, count->program).first->second;
      if (hash != count->program) hash = {};
    }
    for (const auto& [name, hash] : hashes) {
      if (!programs_.try_emplace(name, name, hash).second) continue;
      const auto [entry, is_new] = folded_programs_.try_emplace(lower_case(*name), name, hash);
      if (!is_new) entry->second.second = {};
    }
  }

  // Its name, and its hash with its arguments. A count with no hash belongs to the one program of its name.
  std::pair<Name, Name> program_of(const LoadedCount& count) const {
    if (!count.hash.empty()) return {count.benchmark, count.program};
    if (const auto found = programs_.find(count.benchmark); found != programs_.end()) return found->second;
    const auto folded = folded_programs_.find(lower_case(*count.benchmark));
    return folded != folded_programs_.end() ? folded->second : std::pair{count.benchmark, Name{}};
  }

  // A CPU that is not hybrid, or a tool that does not say, meets a baseline from one type of core.
  CoreType core_type_of(const LoadedCount& count) const {
    const bool borrows = count.core.type == CoreType::Uniform && baseline_core_types_.size() == 1;
    return borrows ? *baseline_core_types_.begin() : count.core.type;
  }

  JoinedRow& row_of(const LoadedCount& count) {
    const auto [name, program] = program_of(count);
    const Rings rings = count.event.rings.value_or(Rings::User);
    const RowKey key{
        program,          program.empty() || shared_programs_.contains(program) ? name : Name{},
        count.event_key,  count.region,
        count.conditions, static_cast<size_t>(rings) << 8 | static_cast<size_t>(core_type_of(count))};
    JoinedRow*& row = rows_[key];
    if (row == nullptr) row = &joined_.rows.emplace_back(JoinedRow{{}, program.empty() ? name : program});
    return *row;
  }

  void add(const FileCounts& group) {
    const bool is_import = group.machine->is_import();
    for (LoadedCount* count : group.counts) {
      count->event_key = is_import ? keys_.key_of(*groups_[0].machine, core_type_of(*count), count->event)
                                   : keys_.key_of(*group.machine, count->core.type, count->event);
    }
    if (is_import) {
      take_doses_from_siblings(group.counts, results_);
      settle_rings(group.counts);
    }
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
    while (column < columns.size() && (taken[column] || columns[column].machine != group.machine)) ++column;
    if (column == kMaxColumns) {
      throw InputError{
          fmt::format("more than {} sources: concatenate the files from one machine", kMaxColumns)};
    }
    if (column == columns.size()) columns.push_back({group.machine, "", {}});
    columns[column].files.push_back(group.file);
    return static_cast<uint16_t>(column);
  }

  void label_columns() {
    std::map<std::string, size_t> uses, numbers;
    for (SourceColumn& column : joined_.columns) {
      const LoadedMachine& machine = *column.machine;
      column.label = !machine.tool.empty() ? machine.tool
                     : machine.source      ? kSourceLabels[rank_of(machine)]
                                           : machine.source_name;
      if (!machine.label.empty()) column.label = fmt::format("{}: {}", machine.label, column.label);
      ++uses[column.label];
    }
    for (SourceColumn& column : joined_.columns) {
      if (uses[column.label] > 1) column.label += fmt::format(" #{}", ++numbers[column.label]);
    }
  }

  LoadedResults& results_;
  std::vector<FileCounts> groups_;
  EventKeys keys_;
  Joined joined_;
  std::set<Name> shared_programs_;
  std::set<CoreType> baseline_core_types_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<Name, std::pair<Name, Name>> programs_{&arena_};
  std::unordered_map<std::string, std::pair<Name, Name>> folded_programs_;
  std::pmr::unordered_map<RowKey, JoinedRow*, HashRowKey> rows_{&arena_};
};

}  // namespace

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

Joined join(LoadedResults& results, std::optional<size_t> baseline_file) {
  assume_arguments(results);
  return Joiner{results, baseline_file}.join();
}

}  // namespace barecount::compare
