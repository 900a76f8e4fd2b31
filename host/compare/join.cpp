#include "host/compare/join.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <utility>

#include "host/compare/event_keys.h"
#include "host/compare/imports.h"
#include "host/errors.h"
#include "host/system/strings.h"

namespace barecount::compare {
namespace {

// From the barest.
constexpr std::pair<std::string_view, std::string_view> kSources[] = {{"hardware", "no OS"},
                                                                      {"vm", "VM"},
                                                                      {"model", "no OS (model)"},
                                                                      {"linux", "Linux"},
                                                                      {"linux-on-model", "Linux (model)"},
                                                                      {"import", "import"}};

size_t rank_of(const Machine& machine) {
  const auto is_source = [&](const auto& source) { return source.first == *machine.source; };
  return static_cast<size_t>(std::find_if(std::begin(kSources), std::end(kSources), is_source) - kSources);
}

// One machine's counts in one file.
struct Group {
  size_t file;
  const Machine* machine;
  std::vector<Count*> counts;
};

std::vector<Group> groups_of(Results& results, std::optional<size_t> baseline_file) {
  std::vector<Group> groups;
  std::map<std::pair<size_t, const Machine*>, size_t> places;
  for (Count& count : results.counts) {
    const auto [entry, is_new] = places.try_emplace({count.run->file, count.run->machine}, groups.size());
    if (is_new) groups.push_back({count.run->file, count.run->machine, {}});
    groups[entry->second].counts.push_back(&count);
  }
  std::stable_sort(groups.begin(), groups.end(), [&](const Group& left, const Group& right) {
    return std::pair{left.file != baseline_file, rank_of(*left.machine)} <
           std::pair{right.file != baseline_file, rank_of(*right.machine)};
  });
  if (groups.empty()) throw InputError{"these files hold no counts"};
  if (baseline_file && groups[0].file != *baseline_file) {
    throw InputError{fmt::format("the baseline, {}, holds no counts", results.files[*baseline_file])};
  }
  return groups;
}

// Program, its name where the hash is not enough, event, ring, core type, region and conditions.
using RowKey = std::array<Name, 7>;

struct HashNames {
  size_t operator()(const RowKey& key) const {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(key.data()), sizeof key});
  }
};

class Joiner {
 public:
  Joiner(Results& results, std::optional<size_t> baseline_file)
      : results_(results), groups_(groups_of(results, baseline_file)), keys_(results.names) {
    joined_.baseline_was_chosen = baseline_file.has_value();
  }

  Joined join() {
    const bool needs_names = std::any_of(results_.counts.begin(), results_.counts.end(),
                                         [](const Count& count) { return count.hash.empty(); });
    for (const Group& group : groups_) learn_programs(group, needs_names);
    for (const Count* count : groups_[0].counts) baseline_core_types_.insert(count->event.core_type);
    rows_.reserve(results_.counts.size());
    for (const Group& group : groups_) add(group);
    for (const Effect& effect : results_.effects) {
      joined_.effects.add(effect, keys_.key_of(*effect.run->machine, effect.event));
    }
    label_columns();
    return std::move(joined_);
  }

 private:
  void learn_programs(const Group& group, bool needs_names) {
    std::pmr::monotonic_buffer_resource arena;
    std::pmr::unordered_map<Name, Name> names{&arena}, hashes{&arena};
    for (const Count* count : group.counts) {
      if (count->hash.empty()) continue;
      // One file under two names is a program with different arguments.
      if (names.try_emplace(count->hash, count->benchmark).first->second != count->benchmark) {
        shared_hashes_.insert(count->hash);
      }
      if (!needs_names) continue;
      Name& hash = hashes.try_emplace(count->benchmark, count->hash).first->second;
      if (hash != count->hash) hash = {};
    }
    for (const auto& [name, hash] : hashes) {
      if (!programs_.try_emplace(name, name, hash).second) continue;
      const auto [entry, is_new] = folded_programs_.try_emplace(lower_case(*name), name, hash);
      if (!is_new) entry->second.second = {};
    }
  }

  // Its name and hash. A count with no hash belongs to the one program of its name.
  std::pair<Name, Name> program_of(const Count& count) const {
    if (!count.hash.empty()) return {count.benchmark, count.hash};
    if (const auto found = programs_.find(count.benchmark); found != programs_.end()) return found->second;
    const auto folded = folded_programs_.find(lower_case(*count.benchmark));
    return folded != folded_programs_.end() ? folded->second : std::pair{count.benchmark, Name{}};
  }

  // A CPU that is not hybrid, or a tool that does not say, meets a baseline from one type of core.
  Name core_type_of(const Count& count) const {
    const bool borrows = count.event.core_type.empty() && baseline_core_types_.size() == 1;
    return borrows ? *baseline_core_types_.begin() : count.event.core_type;
  }

  Row& row_of(const Count& count) {
    const auto [name, hash] = program_of(count);
    const RowKey key{hash,
                     hash.empty() || shared_hashes_.contains(hash) ? name : Name{},
                     count.event_key,
                     *count.event.ring == "user" ? Name{} : count.event.ring,
                     core_type_of(count),
                     *count.region == "whole" ? Name{} : count.region,
                     count.conditions};
    Row*& row = rows_[key];
    if (row == nullptr) row = &joined_.rows.emplace_back(Row{{}, hash.empty() ? name : hash});
    return *row;
  }

  void add(const Group& group) {
    const bool is_import = group.machine->is_import();
    for (Count* count : group.counts) {
      EventFields event = count->event;
      if (is_import) event.core_type = core_type_of(*count);
      count->event_key = keys_.key_of(is_import ? *groups_[0].machine : *group.machine, event);
    }
    if (is_import) {
      take_doses_from_siblings(group.counts, results_);
      settle_rings(group.counts, results_);
    }
    std::vector<Row*> rows;
    for (const Count* count : group.counts) rows.push_back(&row_of(*count));
    const uint16_t column = column_for(group, rows);
    for (size_t index = 0; index < rows.size(); ++index) {
      Count& count = *group.counts[index];
      count.column = column;
      auto& counts = rows[index]->counts;
      counts.insert(std::upper_bound(counts.begin(), counts.end(), column,
                                     [](uint16_t own, const Count* other) { return own < other->column; }),
                    &count);
      if (!count.samples.empty() && !count.is_quantity && column == counts[0]->column) {
        int64_t& largest = joined_.largest_counts[rows[index]->program];
        largest = std::max(largest, count.samples[0]);
      }
    }
  }

  // Files from one machine share a column as long as they have no row in common.
  uint16_t column_for(const Group& group, std::vector<Row*> rows) {
    std::bitset<kMaxColumns> taken;
    taken[0] = joined_.baseline_was_chosen;
    std::sort(rows.begin(), rows.end());
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    for (const Row* row : rows) {
      for (const Count* count : row->counts) taken[count->column] = true;
    }
    std::vector<Column>& columns = joined_.columns;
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
    for (Column& column : joined_.columns) {
      const size_t rank = rank_of(*column.machine);
      column.label = !column.machine->tool.empty() ? *column.machine->tool
                     : rank < std::size(kSources)  ? std::string{kSources[rank].second}
                                                   : *column.machine->source;
      ++uses[column.label];
    }
    for (Column& column : joined_.columns) {
      if (uses[column.label] > 1) column.label += fmt::format(" #{}", ++numbers[column.label]);
    }
  }

  Results& results_;
  std::vector<Group> groups_;
  EventKeys keys_;
  Joined joined_;
  std::set<Name> shared_hashes_, baseline_core_types_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<Name, std::pair<Name, Name>> programs_{&arena_};
  std::unordered_map<std::string, std::pair<Name, Name>> folded_programs_;
  std::pmr::unordered_map<RowKey, Row*, HashNames> rows_{&arena_};
};

}  // namespace

std::vector<Cell> Row::cells() const {
  std::vector<Cell> cells;
  cells.reserve(counts.size());
  for (auto start = counts.begin(); start != counts.end();) {
    const auto end =
        std::find_if(start, counts.end(), [&](auto* count) { return count->column != (*start)->column; });
    cells.emplace_back(std::exchange(start, end), end);
  }
  return cells;
}

Joined join(Results& results, std::optional<size_t> baseline_file) {
  return Joiner{results, baseline_file}.join();
}

}  // namespace barecount::compare
