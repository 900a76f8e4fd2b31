#include <fmt/core.h>

#include <algorithm>

#include "host/compare/views/views.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

// A longer list of the machines that read as they should is folded.
constexpr size_t kMostListed = 3;

using Reading = std::array<int64_t, 3>;  // The median, the least and the most.

// One count on all the machines. Each list is in the order of their names.
struct SharedCount {
  const JoinedRow* row;
  std::string subject{}, event{};
  std::set<int64_t> expected{};
  std::map<Reading, std::vector<const LoadedCount*>> figures{};
  std::map<std::string_view, std::vector<const LoadedCount*>> refusals{};  // By status.
  std::optional<int64_t> baseline{};
  size_t counted = 0;

  std::optional<int64_t> one_expected() const {
    return expected.size() == 1 ? std::optional{*expected.begin()} : std::nullopt;
  }
  bool differs() const { return figures.size() > 1 || (counted != 0 && refusals.contains("failed")); }
};

// Two builds of one name, such as a 32-bit machine's and the others', are not joined without --by-name.
void tell_builds_apart(std::vector<SharedCount>& counts) {
  const auto add_where_it_differs = [&](auto mark_of) {
    std::map<std::string, std::set<std::string>> marks;
    for (const SharedCount& count : counts) marks[count.subject].insert(mark_of(count.row->first()));
    for (SharedCount& count : counts) {
      if (marks[count.subject].size() > 1)
        count.subject += wrap_if_nonempty(" (", mark_of(count.row->first()), ")");
    }
  };
  add_where_it_differs(
      [](const LoadedCount& count) { return count.benchmark.width == Width::Bits32 ? "32-bit" : ""; });
  add_where_it_differs(
      [](const LoadedCount& count) { return wrap_if_nonempty("hash ", count.benchmark.hash.substr(0, 8)); });
}

class MachineComparer {
 public:
  explicit MachineComparer(const View& view)
      : view_(view), joined_(view.joined), totals_(joined_.columns.size()) {}

  void write() {
    std::vector<SharedCount> counts;
    for (const JoinedRow& row : joined_.rows) {
      if (!std::ranges::all_of(row.counts, &LoadedCount::is_dose_point)) counts.push_back(gather(row));
    }
    if (!joined_.options.by_name) tell_builds_apart(counts);
    std::ranges::stable_sort(counts, {}, [](const SharedCount& count) {
      return std::tie(count.subject, count.event, *count.row->first().work, count.row->first().event.rings);
    });
    for (const SharedCount& count : counts) add(count);

    render::Document& document = view_.document;
    const auto section = [&](const char* title, const render::Table& table, bool is_folded) {
      document.add(render::Heading{.text = title, .is_folded = is_folded});
      document.add(table);
    };
    document.add(render::Sentence{summary(), true});
    const std::string changes = joined_.options.shows_changes() ? write_changes(view_) : "";
    section("Counts that differ", stated_, false);
    section("Counts that failed, and that no machine has", failed_.table(), false);
    section("Findings", findings_of(joined_), false);
    section("Counts that differ, where none is expected", unstated_, !stated_.rows.empty());
    section("Counts that agree", agreeing_.table(), true);
    section("Counts that only one machine has", unshared_.table(), true);
    std::map<std::string_view, uint16_t> by_name;
    for (const SourceColumn& column : joined_.columns)
      by_name.emplace(column.label, &column - joined_.columns.data());
    render::Table machines{{{"machine"}, {"counts", true}, {"that differ", true}, {"from"}}};
    // Each machine meets the first and the one before it, which shows every kind of warning in linear time.
    std::set<std::pair<uint16_t, uint16_t>> neighbours;
    uint16_t last = by_name.begin()->second;
    for (const auto& [name, index] : by_name) {
      const auto [own, apart, failed] = totals_[index];
      if (index != last)
        neighbours.insert({{by_name.begin()->second, index}, {std::exchange(last, index), index}});
      machines.rows.push_back(
          {as_string(name, joined_.baseline_was_chosen && index == 0 ? ", the baseline" : ""),
           grouped(own + failed), grouped(apart + failed),
           describe(joined_.columns[index], joined_.results)});
    }
    section("Machines", machines, true);
    document.add(render::Heading{"Differences", render::Medium::Page});
    for (const SharedCount& count : counts) write_explanations(*count.row);
    document.add(render::Heading{});
    document.add(render::Footnotes{true});
    for (const Warning& warning : warnings_among(joined_, neighbours))
      document.add(render::Note{warning.text, true});
    if (joined_.options.has_gate()) document.add(render::Sentence{changes, true});
  }

 private:
  struct EventList {
    std::map<std::string, std::vector<std::string>> by_subject;
    int64_t counts = 0;

    render::Table table() const {
      render::Table table{{{"benchmark"}, {"events"}}};
      for (const auto& [subject, names] : by_subject) table.rows.push_back({subject, joined(names, ", ")});
      return table;
    }
  };
  struct MachineTotals {
    int64_t counts = 0, apart = 0, failed = 0;
  };

  const std::string& name_of(const LoadedCount& count) const { return joined_.columns[count.column].label; }

  SharedCount gather(const JoinedRow& row) const {
    SharedCount shared{&row};
    std::vector<JoinedCell> cells = row.cells();
    std::ranges::sort(cells, {}, [&](JoinedCell cell) {
      return std::pair{cell[0]->machine().rank(), name_of(*cell[0])};
    });
    shared.subject = subject_text(*cells[0][0], row.core_type);
    shared.event = cells[0][0]->event.label;
    for (const JoinedCell cell : cells) {
      const std::vector<CellSample> samples = samples_of(cell);
      const bool has_failed = std::ranges::any_of(cell, &LoadedCount::has_failed);
      if (samples.empty() || has_failed) {
        shared.refusals[has_failed ? "failed" : cell[0]->status].push_back(cell[0]);
        continue;
      }
      const CellSample& median = median_of(samples);
      shared.figures[{median.value, samples.front().value, samples.back().value}].push_back(median.count);
      if (median.count->expected) shared.expected.insert(*median.count->expected);
      if (joined_.baseline_was_chosen && cell[0]->column == 0) shared.baseline = median.value;
      ++shared.counted;
    }
    return shared;
  }

  void add(const SharedCount& shared) {
    for (const auto& [figure, counts] : shared.figures) {
      for (const LoadedCount* count : counts) ++totals_[count->column].counts;
    }
    if (shared.differs()) {
      ++differing_;
      add_figures(shared, shared.expected.empty() ? unstated_ : stated_);
    } else if (shared.counted > 1) {
      const int64_t value = shared.figures.begin()->first[0],
                    expected = shared.one_expected().value_or(value);
      ++agreeing_.counts;
      agreeing_.by_subject[shared.subject].push_back(
          shared.event +
          (value == expected ? "" : fmt::format(" ({}, not {})", grouped(value), grouped(expected))));
    } else if (shared.counted == 1) {
      ++unshared_.counts;
      unshared_.by_subject[shared.subject + " on " + name_of(*shared.figures.begin()->second[0])].push_back(
          shared.event);
    } else if (const auto failed = shared.refusals.find("failed"); failed != shared.refusals.end()) {
      ++failed_.counts;
      for (const LoadedCount* count : failed->second)
        failed_.by_subject[shared.subject + " on " + name_of(*count)].push_back(shared.event);
    }
  }

  // The reference is --baseline, or else what is expected, or else the most common count.
  void add_figures(const SharedCount& shared, render::Table& table) {
    const auto common =
        std::ranges::max_element(shared.figures, {}, [](auto& each) { return each.second.size(); });
    const int64_t reference = shared.baseline.value_or(shared.one_expected().value_or(common->first[0]));
    table.rows.push_back({fmt::format("{}, {}: {} {}", shared.subject, shared.event, grouped(reference),
                                      shared.baseline             ? "on the baseline"
                                      : shared.one_expected()     ? "expected"
                                      : common->second.size() > 1 ? "is most common"
                                                                  : "is the least")});
    if (const auto failed = shared.refusals.find("failed"); failed != shared.refusals.end()) {
      table.rows.push_back({names(failed->second, false), failed->first, "", "", ""});
      for (const LoadedCount* count : failed->second) ++totals_[count->column].failed;
    }
    for (const bool wants_reference : {false, true}) {
      for (const auto& [figure, counts] : shared.figures) {
        const bool is_reference = figure == Reading{reference, reference, reference};
        if (is_reference != wants_reference) continue;
        for (const LoadedCount* count : counts) totals_[count->column].apart += !is_reference;
        const int64_t change = clamped_difference(figure[0], reference);
        table.rows.push_back({names(counts, is_reference), grouped(figure[0]), with_sign(change),
                              joined_.options.shows_changes() ? percent_text(change, reference) : "",
                              figure[1] == figure[2] ? "" : spread_text(figure[0], figure[1], figure[2])});
      }
    }
    for (const auto& [status, counts] : shared.refusals) {
      if (status != "failed") table.rows.push_back({names(counts, true), status, "", "", ""});
    }
  }

  render::Phrase names(const std::vector<const LoadedCount*>& counts, bool may_fold) const {
    render::Phrase phrase;
    for (const LoadedCount* count : counts) {
      phrase.text += (phrase.text.empty() ? "" : ", ") + name_of(*count);
      if (!may_fold) phrase.add_footnote(wrap_if_nonempty("this event ", count->caveat));
    }
    if (may_fold && counts.size() > kMostListed)
      phrase.unfolded = std::exchange(phrase.text, counted(std::ssize(counts), "other machine"));
    return phrase;
  }

  // Of Linux or another tool against a run with no OS, where that is not a matter of choice.
  void write_explanations(const JoinedRow& row) const {
    const std::vector<JoinedCell> cells = row.cells();
    const auto bare =
        std::ranges::count_if(cells, [](JoinedCell cell) { return cell[0]->machine().is_bare(); });
    if (bare == 0 || bare == std::ssize(cells)) return;
    std::map<std::string_view, Difference> by_name;
    for (Difference& difference : differences_in(row, joined_, view_.effects)) {
      const LoadedCount& count = difference.count();
      if (difference.is_against_no_os() && !difference.is_equal() &&
          (bare == 1 || joined_.baseline_was_chosen ||
           joined_.columns[count.column].own_baseline == difference.reference().count->column))
        by_name.emplace(name_of(count), std::move(difference));
    }
    for (const auto& [name, difference] : by_name) write_difference(view_, difference);
  }

  std::string summary() const {
    const std::string machines = counted(std::ssize(joined_.columns), "machine");
    if (differing_ + agreeing_.counts + unshared_.counts + failed_.counts == 0)
      return machines + ", with no counts but those of studies.";
    const auto idle = std::ranges::count(totals_, 0, &MachineTotals::counts);
    return fmt::format(
        "{}{}. Counts: {} differ, {} agree{}{}.", machines,
        idle == 0 ? "" : ", " + grouped(idle) + " with no count", grouped(differing_),
        grouped(agreeing_.counts),
        unshared_.counts == 0 ? "" : fmt::format(", {} on one machine only", grouped(unshared_.counts)),
        failed_.counts == 0 ? "" : fmt::format(", {} failed", grouped(failed_.counts)));
  }

  const View& view_;
  const Joined& joined_;
  render::Table stated_{
      {{"machines"}, {"count", true}, {"difference", true}, {"percent", true}, {"samples", true}}},
      unstated_ = stated_;
  EventList agreeing_, unshared_, failed_;
  std::vector<MachineTotals> totals_;
  int64_t differing_ = 0;
};

}  // namespace

void write_many_machines(const View& view) { MachineComparer{view}.write(); }

}  // namespace barecount::compare
