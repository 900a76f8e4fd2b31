#include "host/compare/many_machines.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "host/compare/changes.h"
#include "host/compare/findings.h"
#include "host/compare/wording.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

// A longer list of the machines that read as they should is folded.
constexpr size_t kMostListed = 3;

struct Figure {
  int64_t median, least, most;

  auto operator<=>(const Figure&) const = default;  // NOLINT(modernize-use-nullptr): it flags the implied 0.
};

// One count on all the machines. Each list is in the order of their names.
struct SharedCount {
  const JoinedRow* row;
  std::string subject{}, event{};
  std::set<int64_t> expected{};
  std::map<Figure, std::vector<const LoadedCount*>> figures{};
  std::map<std::string, std::vector<const LoadedCount*>> refusals{};  // By status.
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
      if (marks[count.subject].size() > 1) count.subject += with(" (", mark_of(count.row->first()), ")");
    }
  };
  add_where_it_differs([](const LoadedCount& count) { return count.width == Width::Bits32 ? "32-bit" : ""; });
  add_where_it_differs([](const LoadedCount& count) { return with("hash ", count.hash->substr(0, 8)); });
}

ReportTable table_of_figures(std::string title) {
  return {std::move(title),
          {{"machines"}, {"count", true}, {"difference", true}, {"percent", true}, {"samples", true}}};
}

class MachineComparer {
 public:
  explicit MachineComparer(const Joined& joined) : joined_(joined), tallies_(joined.columns.size()) {}

  ManyMachines compare() {
    std::vector<SharedCount> counts;
    for (const JoinedRow& row : joined_.rows) {
      if (std::ranges::all_of(row.counts, &LoadedCount::is_dose_point)) continue;
      counts.push_back(gather(row));
    }
    if (!joined_.options.by_name) tell_builds_apart(counts);
    std::ranges::stable_sort(counts, {}, [](const SharedCount& count) {
      return std::tie(count.subject, count.event, *count.row->program, count.row->first().event.rings);
    });
    for (const SharedCount& count : counts) add(count);
    unstated_.is_evidence = !stated_.rows.empty();
    result_.summary = summary();
    ReportTable failures = by_subject("Counts that failed, and that no machine has", failed_);
    failures.is_evidence = false;
    result_.tables = {std::move(stated_),
                      std::move(failures),
                      findings_of(joined_),
                      std::move(unstated_),
                      by_subject("Counts that agree", agreeing_),
                      by_subject("Counts that only one machine has", lonely_),
                      machines()};
    result_.traps = traps_among(joined_, neighbours());
    return std::move(result_);
  }

 private:
  using EventsBySubject = std::map<std::string, std::vector<std::string>>;
  struct Tally {
    int64_t counts = 0, apart = 0;
  };

  const std::string& name_of(const LoadedCount& count) const { return joined_.columns[count.column].label; }

  SharedCount gather(const JoinedRow& row) const {
    SharedCount shared{&row};
    std::vector<JoinedCell> cells = row.cells();
    std::ranges::sort(cells, {}, [&](JoinedCell cell) {
      return std::pair{rank_of(cell[0]->machine()), name_of(*cell[0])};
    });
    shared.subject = subject_of(*cells[0][0], row.core_type);
    shared.event = cells[0][0]->event.label;
    for (const JoinedCell cell : cells) {
      const std::vector<CellSample> samples = samples_of(cell);
      if (samples.empty()) {
        shared.refusals[*cell[0]->status].push_back(cell[0]);
        continue;
      }
      const CellSample& median = samples[median_index(samples.size())];
      shared.figures[{median.value, samples.front().value, samples.back().value}].push_back(median.count);
      if (median.count->expected) shared.expected.insert(*median.count->expected);
      if (joined_.baseline_was_chosen && cell[0]->column == 0) shared.baseline = median.value;
      ++shared.counted;
    }
    return shared;
  }

  void add(const SharedCount& shared) {
    for (const auto& [figure, counts] : shared.figures) {
      for (const LoadedCount* count : counts) ++tallies_[count->column].counts;
    }
    add_explanations(*shared.row);
    if (shared.differs()) {
      ++differing_;
      add_figures(shared, shared.expected.empty() ? unstated_ : stated_);
    } else if (shared.counted > 1) {
      const int64_t value = shared.figures.begin()->first.median,
                    expected = shared.one_expected().value_or(value);
      ++agreeing_count_;
      agreeing_[shared.subject].push_back(
          shared.event +
          (value == expected ? "" : fmt::format(" ({}, not {})", grouped(value), grouped(expected))));
    } else if (shared.counted == 1) {
      ++lonely_count_;
      lonely_[shared.subject + " on " + name_of(*shared.figures.begin()->second[0])].push_back(shared.event);
    } else if (const auto failed = shared.refusals.find("failed"); failed != shared.refusals.end()) {
      ++failed_count_;
      for (const LoadedCount* count : failed->second)
        failed_[shared.subject + " on " + name_of(*count)].push_back(shared.event);
    }
  }

  // The reference is --baseline, or else what is expected, or else the most common count.
  void add_figures(const SharedCount& shared, ReportTable& table) {
    const auto common =
        std::ranges::max_element(shared.figures, {}, [](auto& each) { return each.second.size(); });
    const int64_t reference = shared.baseline.value_or(shared.one_expected().value_or(common->first.median));
    table.rows.push_back({fmt::format("{}, {}: {} {}", shared.subject, shared.event, grouped(reference),
                                      shared.baseline             ? "on the baseline"
                                      : shared.one_expected()     ? "expected"
                                      : common->second.size() > 1 ? "is most common"
                                                                  : "is the least")});
    if (const auto failed = shared.refusals.find("failed"); failed != shared.refusals.end()) {
      table.rows.push_back({names(failed->second, false), failed->first, "", "", ""});
      for (const LoadedCount* count : failed->second) {
        ++tallies_[count->column].counts;
        ++tallies_[count->column].apart;
      }
    }
    for (const bool wants_reference : {false, true}) {
      for (const auto& [figure, counts] : shared.figures) {
        const bool is_reference = figure == Figure{reference, reference, reference};
        if (is_reference != wants_reference) continue;
        for (const LoadedCount* count : counts) tallies_[count->column].apart += !is_reference;
        const int64_t change = clamped_difference(figure.median, reference);
        table.rows.push_back(
            {names(counts, is_reference), grouped(figure.median), with_sign(change),
             joined_.options.shows_changes() ? percent_text(change, reference) : "",
             figure.least == figure.most ? "" : spread_text(figure.median, figure.least, figure.most)});
      }
    }
    for (const auto& [status, counts] : shared.refusals) {
      if (status != "failed") table.rows.push_back({names(counts, true), status, "", "", ""});
    }
  }

  ReportCell names(const std::vector<const LoadedCount*>& counts, bool may_fold) {
    const bool folds = may_fold && counts.size() > kMostListed;
    std::vector<std::string> all;
    all.reserve(counts.size());
    for (const LoadedCount* count : counts)
      all.push_back(name_of(*count) + (may_fold ? "" : footnote(*count)));
    if (!folds) return joined(all, ", ");
    return {counted(std::ssize(counts), "other machine"), joined(all, ", ")};
  }

  std::string footnote(const LoadedCount& count) {
    if (count.caveat.empty()) return "";
    const auto [entry, is_new] = footnotes_.try_emplace(count.caveat, footnotes_.size() + 1);
    if (is_new) result_.footnotes.push_back(fmt::format("[{}] this event {}", entry->second, *count.caveat));
    return fmt::format(" [{}]", entry->second);
  }

  void add_explanations(const JoinedRow& row) {
    const std::vector<JoinedCell> cells = row.cells();
    const auto bare =
        std::ranges::count_if(cells, [](JoinedCell cell) { return cell[0]->machine().is_bare(); });
    if (bare == 0 || bare == std::ssize(cells)) return;
    std::vector<Difference> differences = differences_in(row, joined_);
    std::erase_if(differences, [&](const Difference& difference) {
      const LoadedCount &count = difference.count(), &reference = *difference.reference().count;
      return count.machine().is_bare() || !reference.machine().is_bare() || difference.is_equal() ||
             difference.is_between_builds() ||
             (bare > 1 && !joined_.baseline_was_chosen &&
              joined_.columns[count.column].own_baseline != reference.column);
    });
    std::ranges::sort(differences, {},
                      [&](const Difference& difference) { return name_of(difference.count()); });
    std::ranges::move(differences, std::back_inserter(result_.explained));
  }

  static ReportTable by_subject(std::string title, const EventsBySubject& events) {
    ReportTable table{.title = std::move(title), .columns = {{"benchmark"}, {"events"}}, .is_evidence = true};
    for (const auto& [subject, names] : events) table.rows.push_back({subject, joined(names, ", ")});
    return table;
  }

  std::vector<uint16_t> columns_by_name() const {
    std::vector<uint16_t> order(joined_.columns.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint16_t column) { return joined_.columns[column].label; });
    return order;
  }

  ReportTable machines() const {
    ReportTable table{.title = "Machines",
                      .columns = {{"machine"}, {"counts", true}, {"that differ", true}, {"from"}},
                      .is_evidence = true};
    for (const uint16_t index : columns_by_name()) {
      const SourceColumn& column = joined_.columns[index];
      table.rows.push_back(
          {column.label + (joined_.baseline_was_chosen && index == 0 ? ", the baseline" : ""),
           grouped(tallies_[index].counts), grouped(tallies_[index].apart),
           describe(column, joined_.results)});
    }
    return table;
  }

  // Each machine meets the first and the one before it, which shows every kind of trap in linear time.
  ComparisonTotals neighbours() const {
    ComparisonTotals totals;
    const std::vector<uint16_t> order = columns_by_name();
    for (size_t at = 1; at < order.size(); ++at)
      totals.columns.insert({{order[0], order[at]}, {order[at - 1], order[at]}});
    return totals;
  }

  std::string summary() const {
    const std::string machines = counted(std::ssize(joined_.columns), "machine");
    if (differing_ + agreeing_count_ + lonely_count_ + failed_count_ == 0)
      return machines + ", with no counts but those of studies.";
    return fmt::format(
        "{}. Counts: {} differ, {} agree{}{}.", machines, grouped(differing_), grouped(agreeing_count_),
        lonely_count_ == 0 ? "" : fmt::format(", {} on one machine only", grouped(lonely_count_)),
        failed_count_ == 0 ? "" : fmt::format(", {} failed", grouped(failed_count_)));
  }

  const Joined& joined_;
  ManyMachines result_;
  ReportTable stated_ = table_of_figures("Counts that differ"),
              unstated_ = table_of_figures("Counts that differ, where none is expected");
  EventsBySubject agreeing_, lonely_, failed_;
  std::vector<Tally> tallies_;
  std::map<Name, size_t> footnotes_;
  int64_t differing_ = 0, agreeing_count_ = 0, lonely_count_ = 0, failed_count_ = 0;
};

}  // namespace

ManyMachines compare_machines(const Joined& joined) { return MachineComparer{joined}.compare(); }

}  // namespace barecount::compare
