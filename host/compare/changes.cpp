#include "host/compare/changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/compare/wording.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

ReportTable empty_changes(const Joined& joined) {
  const bool is_pair = joined.columns.size() == 2;
  return {joined.has_many_machines() ? "Changes past the limit" : "",
          {{"benchmark"},
           {"event"},
           {"source"},
           {is_pair ? joined.columns[0].label : "baseline", true},
           {is_pair ? joined.columns[1].label : "count", true},
           {"change", true},
           {"percent", true},
           {""}}};
}

// A median that moves among samples which vary may be no change at all.
std::string spread_of(const Difference& difference) {
  const bool varies = difference.baseline.front().value != difference.baseline.back().value ||
                      difference.splits.front().total != difference.splits.back().total;
  const bool overlaps = difference.splits.front().sample.value <= difference.baseline.back().value &&
                        difference.baseline.front().value <= difference.splits.back().sample.value;
  return !varies || difference.median().total == 0 ? "" : overlaps ? "samples overlap" : "samples vary";
}

}  // namespace

std::string percent_text(int64_t change, int64_t reference) {
  if (change == 0) return "0%";
  if (reference == 0) return "from 0";
  const double percent = 100 * static_cast<double>(change) / std::abs(static_cast<double>(reference));
  return std::abs(percent) < 0.005 ? "under 0.01%" : fmt::format("{:+.2f}%", percent);
}

bool is_past_limit(const Difference& difference, const CompareOptions& options) {
  const auto size = [](import::Amount value) { return value < 0 ? -value : value; };
  return options.max_change && size(difference.median().total) * 100 * import::kOne >
                                   options.max_change->percent * size(difference.reference().value);
}

Changes changes_in(const Joined& joined) {
  Changes changes{empty_changes(joined)};
  for (const JoinedRow& row : joined.rows) {
    if (!row.has_partner()) continue;
    const std::vector<Difference> differences = differences_in(row, joined);
    const auto add = [&](size_t column, std::vector<ReportCell> cells) {
      cells.insert(cells.begin(), {subject_of(row), std::string{row.first().event.label},
                                   joined.columns.size() == 2 ? "" : joined.columns[column].label});
      changes.table.rows.push_back(std::move(cells));
    };
    for (const Difference& difference : differences) {
      const int64_t reference = difference.reference().value, change = difference.median().total;
      const bool is_past = is_past_limit(difference, joined.options);
      ++changes.compared;
      changes.changed += change != 0;
      changes.past_limit += is_past;
      if (joined.has_many_machines() && !is_past) continue;
      add(difference.count().column,
          {grouped(reference), grouped(difference.median().sample.value), with_sign(change),
           percent_text(change, reference),
           barecount::joined(
               {is_past ? "past " + joined.options.max_change->text : "", spread_of(difference),
                difference.count().is_estimate || difference.reference().count->is_estimate ? "estimate"
                                                                                            : ""},
               ", ")});
    }
    const std::vector<JoinedCell> cells = row.cells();
    const bool has_figure =
        std::ranges::any_of(row.counts, [](auto* count) { return !count->samples.empty(); });
    const bool lacks_reference = samples_of(cells[0]).empty();
    for (const JoinedCell cell : std::span{cells}.subspan(1)) {
      const bool lacks_figure = samples_of(cell).empty();
      const bool has_failed =
          lacks_figure && !lacks_reference && *cell[0]->status == name_of(RefusalKind::Failed);
      changes.failed += has_failed;
      if (joined.has_many_machines() ? has_failed : has_figure && (lacks_figure || lacks_reference))
        add(cell[0]->column,
            {compare::describe(cells[0]).value, compare::describe(cell).value, "-", "-", "not compared"});
    }
  }
  return changes;
}

std::string Changes::describe(const CompareOptions& options) const {
  if (compared == 0) return ComparisonTotals{}.describe();
  return fmt::format("{}: {} unchanged, {} changed{}.{}", counted(compared, "comparison"),
                     grouped(compared - changed), grouped(changed),
                     options.max_change
                         ? fmt::format(", {} by more than {}", grouped(past_limit), options.max_change->text)
                         : "",
                     failed == 0 ? "" : ' ' + counted(failed, "count") + " failed.");
}

}  // namespace barecount::compare
