// Why a row has only one source.
#include "host/compare/explain/explain.h"

namespace barecount::compare {
namespace {

// What counts may share, from the least to the most.
enum class Shared : uint8_t { Name, Hash, Program, Region, Conditions, CoreType };
constexpr std::array kFromTheMost{Shared::CoreType, Shared::Conditions, Shared::Region,
                                  Shared::Program,  Shared::Hash,       Shared::Name};

auto shared_key(Shared level, const JoinedRow& row, const LoadedCount& count) {
  const std::string_view text = level == Shared::Name      ? count.subject.name
                                : level == Shared::Hash    ? count.benchmark.hash
                                : level == Shared::Program ? std::string_view{}
                                                           : count.subject.region;
  return std::tuple{level, level >= Shared::Program ? count.work : nullptr, text,
                    level >= Shared::Conditions ? count.subject.conditions : std::vector<std::string>{},
                    level >= Shared::CoreType ? row.core_type : CoreType::Uniform};
}

// The first thing that the nearest count of another source does not share.
std::string_view reason_at(Shared level, bool is_import, bool by_name) {
  switch (level) {
    case Shared::CoreType: return "";
    case Shared::Conditions: return "another source ran it on another type of core";
    case Shared::Region: return "another source ran it under other conditions";
    case Shared::Program: return "another source counted other regions of it";
    case Shared::Hash: return "another source ran it with other arguments or inputs";
    case Shared::Name: break;
  }
  return is_import ? "several programs have this name, or it ran with other arguments"
         : by_name ? "another source ran it with other arguments, inputs or parameters"
                   : "different programs: another source's program of this name has another hash; --by-name "
                     "joins them";
}

}  // namespace

std::map<const JoinedRow*, std::string_view> reasons_for_no_partner(const Joined& joined) {
  std::map<const JoinedRow*, std::string_view> reasons;
  if (std::ranges::all_of(joined.rows, &JoinedRow::has_partner)) return reasons;
  // Its one source, by column and file, or nothing where several have it. Two files may share a column.
  std::map<decltype(shared_key({}, {}, {})), std::optional<std::pair<uint16_t, size_t>>> owners;
  for (const JoinedRow& row : joined.rows) {
    if (row.has_partner()) continue;
    for (const Shared level : kFromTheMost)
      owners.try_emplace(shared_key(level, row, row.first()),
                         std::pair{row.first().column, row.first().run->file});
  }
  for (const JoinedRow& row : joined.rows) {
    for (const LoadedCount* count : row.counts) {
      for (const Shared level : kFromTheMost) {
        const auto owner = owners.find(shared_key(level, row, *count));
        if (owner != owners.end() && (level != Shared::Hash || count->has_hash()) &&
            owner->second != std::pair{count->column, count->run->file})
          owner->second.reset();
      }
    }
  }
  for (const JoinedRow& row : joined.rows) {
    if (row.has_partner()) continue;
    const auto level = std::ranges::find_if(
        kFromTheMost, [&](Shared one) { return !owners[shared_key(one, row, row.first())]; });
    reasons[&row] =
        level != kFromTheMost.end() ? reason_at(*level, !row.first().has_hash(), joined.options.by_name)
        : row.first().has_hash()    ? kNotRunElsewhere
                                    : "no other source has this name; `barecount read --benchmark` sets it";
  }
  return reasons;
}

}  // namespace barecount::compare
