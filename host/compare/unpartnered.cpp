#include <fmt/core.h>

#include "host/compare/wording.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

// The sources that have a thing. Two files of one machine are two sources, though they may share a column.
class Owners {
 public:
  void add(const LoadedCount& count) {
    if (first_ == nullptr) first_ = &count;
    are_several_ |= !is_same_source(*first_, count);
  }
  bool has_other_than(const LoadedCount& count) const {
    return are_several_ || (first_ != nullptr && !is_same_source(*first_, count));
  }

 private:
  static bool is_same_source(const LoadedCount& left, const LoadedCount& right) {
    return left.column == right.column && left.run->file == right.run->file;
  }

  const LoadedCount* first_ = nullptr;
  bool are_several_ = false;
};

// What counts may share, from the least to the most.
enum class Shared : uint8_t { Name, Hash, Program, Region, Conditions, CoreType };
constexpr Shared kFromTheMost[] = {Shared::CoreType, Shared::Conditions, Shared::Region,
                                   Shared::Program,  Shared::Hash,       Shared::Name};

using SharedKey = std::tuple<Shared, Name, Name, Name, CoreType>;

SharedKey shared_key(Shared level, const JoinedRow& row, const LoadedCount& count) {
  return {level,
          level == Shared::Name   ? count.plain_name
          : level == Shared::Hash ? count.hash
                                  : row.program,
          level >= Shared::Region ? count.region : Name{},
          level >= Shared::Conditions ? count.conditions : Name{},
          level >= Shared::CoreType ? row.core_type : CoreType::Uniform};
}

class Unpartnered {
 public:
  explicit Unpartnered(const Joined& joined) : joined_(joined) {
    for (const JoinedRow& row : joined.rows) {
      if (row.has_partner()) continue;
      for (const Shared level : kFromTheMost) owners_.try_emplace(shared_key(level, row, row.first()));
    }
    if (owners_.empty()) return;
    for (const JoinedRow& row : joined.rows) {
      for (const LoadedCount* count : row.counts) {
        for (const Shared level : kFromTheMost) {
          if (level == Shared::Hash && count->hash.empty()) continue;
          if (const auto found = owners_.find(shared_key(level, row, *count)); found != owners_.end())
            found->second.add(*count);
        }
      }
    }
  }

  bool is_elsewhere(Shared level, const JoinedRow& row) const {
    return owners_.at(shared_key(level, row, row.first())).has_other_than(row.first());
  }

  // The first thing that the nearest count of another source does not share.
  std::string_view reason(const JoinedRow& row) const {
    const bool is_import = row.first().hash.empty();
    const auto* const level =
        std::ranges::find_if(kFromTheMost, [&](Shared one) { return is_elsewhere(one, row); });
    if (level == std::end(kFromTheMost)) {
      return is_import ? "no other source has this name; `barecount read --benchmark` sets it"
                       : "no other source ran this program";
    }
    switch (*level) {
      case Shared::CoreType: return "";  // Only the events differ, and the line names them.
      case Shared::Conditions: return "another source ran it on another type of core";
      case Shared::Region: return "another source ran it under other conditions";
      case Shared::Program: return "another source counted other regions of it";
      case Shared::Hash: return "another source ran it with other arguments or inputs";
      case Shared::Name: break;
    }
    return is_import                 ? "several programs have this name, or it ran with other arguments"
           : joined_.options.by_name ? "another source ran it with other arguments, inputs or parameters"
                                     : "different programs: another source's program of this name has "
                                       "another hash; --by-name joins them";
  }

 private:
  const Joined& joined_;
  std::map<SharedKey, Owners> owners_;
};

bool is_same_subject(const LoadedCount& left, const LoadedCount& right) {
  return left.column == right.column && left.run->file == right.run->file &&
         left.benchmark == right.benchmark && left.program == right.program && left.region == right.region &&
         left.conditions == right.conditions && left.core.type == right.core.type;
}

}  // namespace

void describe_unpartnered(const Joined& joined, const std::function<void(const std::string&)>& use) {
  const Unpartnered unpartnered{joined};
  int64_t study_rows = 0;
  const JoinedRow* open = nullptr;
  std::string events;
  const auto close = [&] {
    if (open == nullptr) return;
    const SourceColumn& column = joined.columns[open->first().column];
    use(fmt::format("{}{}, {}: {}{}", column.label,
                    column.files.size() > 1 ? " in " + joined.results.files[open->first().run->file] : "",
                    subject_of(open->first(), open->first().core.type), events,
                    with(" (", unpartnered.reason(*open), ")")));
    events.clear();
  };
  for (const JoinedRow& row : joined.rows) {
    if (row.has_partner()) continue;
    const LoadedCount& count = row.first();
    if (count.serves_study && !(count.conditions.empty() && unpartnered.is_elsewhere(Shared::Name, row))) {
      ++study_rows;
      continue;
    }
    if (open == nullptr || !is_same_subject(open->first(), count)) {
      close();
      open = &row;
    }
    (events += events.empty() ? "" : ", ") += count.event.label;
  }
  close();
  if (study_rows != 0) use(counted(study_rows, "count") + " that studies took to measure effects");
}

}  // namespace barecount::compare
