#include <fmt/core.h>

#include "host/compare/wording.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

// Whether more than one column has a thing, and more than one program.
struct Spread {
  const LoadedCount* first = nullptr;
  bool other_column = false, other_hash = false, other_arguments = false;

  void add(const LoadedCount& count) {
    if (first == nullptr || (first->hash.empty() && !count.hash.empty())) {
      other_column |= first != nullptr && first->column != count.column;
      first = &count;
    }
    other_column |= first->column != count.column;
    other_hash |= !count.hash.empty() && first->hash != count.hash;
    other_arguments |= first->hash == count.hash && first->program != count.program;
  }
};

bool is_same_subject(const LoadedCount& left, const LoadedCount& right) {
  return left.column == right.column && left.benchmark == right.benchmark && left.program == right.program &&
         left.region == right.region && left.conditions == right.conditions &&
         left.core.type == right.core.type;
}

}  // namespace

void describe_unpartnered(const Joined& joined, const std::function<void(const std::string&)>& use) {
  std::unordered_map<Name, Spread> by_name, by_program;
  for (const JoinedRow& row : joined.rows) {
    if (row.has_partner()) continue;
    by_name.try_emplace(row.first().benchmark);
    by_program.try_emplace(row.program);
  }
  if (by_name.empty()) return;
  for (const JoinedRow& row : joined.rows) {
    for (const LoadedCount* count : row.counts) {
      if (const auto found = by_name.find(count->benchmark); found != by_name.end())
        found->second.add(*count);
      if (const auto found = by_program.find(row.program); found != by_program.end())
        found->second.add(*count);
    }
  }
  int64_t suite_rows = 0;
  const JoinedRow* open = nullptr;
  std::string events;
  const auto close = [&] {
    if (open == nullptr) return;
    const LoadedCount& count = open->first();
    const Spread& name = by_name[count.benchmark];
    const char* cause = by_program[open->program].other_column ? ""
                        : (name.other_hash || name.other_arguments) && count.hash.empty()
                            ? " (several programs have this name)"
                        : name.other_hash && name.other_column
                            ? " (different programs: another source's program of this name has another hash)"
                        : name.other_arguments && name.other_column
                            ? " (another source ran it with other arguments or inputs)"
                        : count.hash.empty()
                            ? " (no other source has this name; `barecount read --benchmark` sets it)"
                            : " (no other source ran this program)";
    use(fmt::format("{}, {}: {}{}", joined.columns[count.column].label, subject_of(count), events, cause));
    events.clear();
  };
  for (const JoinedRow& row : joined.rows) {
    if (row.has_partner()) continue;
    const LoadedCount& count = row.first();
    const bool is_wanted = count.conditions.empty() && by_name[count.benchmark].other_column;
    if (!is_wanted && count.serves_study) {
      ++suite_rows;
      continue;
    }
    if (open == nullptr || !is_same_subject(open->first(), count)) {
      close();
      open = &row;
    }
    (events += events.empty() ? "" : ", ") += count.event.label;
  }
  close();
  if (suite_rows != 0) use(counted(suite_rows, "count") + " that the baseline took to measure its effects");
}

}  // namespace barecount::compare
