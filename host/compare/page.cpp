#include "host/compare/page.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/compare/changes.h"
#include "host/compare/findings.h"
#include "host/compare/many_machines.h"
#include "host/compare/wording.h"
#include "host/render/old_page.h"
#include "host/render/plots.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

// A browser labours past these. The terminal and -o have everything.
constexpr size_t kMostRows = 2000, kMostCards = 300, kMostPlots = 300;

std::string left_out(size_t all, size_t shown, std::string_view noun) {
  if (all <= shown) return "";
  return tagged("p", fmt::format("{} left out here. The terminal and -o have all the comparisons.",
                                 counted(static_cast<int64_t>(all - shown), noun)));
}

std::string trap_list(const std::vector<TrapNote>& traps) {
  std::string items;
  std::set<std::string_view> seen;
  for (const TrapNote& trap : traps) {
    if (seen.insert(trap.text).second) items += tagged("li", trap.text);
  }
  return with(R"(<ul class="traps">)", items, "</ul>\n");
}

std::string limited(ReportTable table) {
  const size_t all = table.rows.size();
  table.rows.resize(std::min(all, kMostRows));
  return table.html() + left_out(all, kMostRows, "row");
}

class Page {
 public:
  Page(const Joined& joined) : joined_(joined) {}

  std::string write() {
    const std::optional<Changes> changes =
        joined_.options.shows_changes() ? std::optional{changes_in(joined_)} : std::nullopt;
    return html_document("barecount comparison", joined_.has_many_machines() ? many(changes) : few(changes));
  }

 private:
  std::string many(const std::optional<Changes>& changes) {
    const ManyMachines machines = compare_machines(joined_);
    std::string html = tagged("p", machines.summary), footnotes;
    if (joined_.options.max_change) html += tagged("p", changes->describe(joined_.options));
    for (const std::string& note : machines.footnotes) footnotes += tagged("p", note);
    html += trap_list(machines.traps) + (changes ? limited(changes->table) : "");
    for (const ReportTable& table : machines.tables) html += limited(table);
    for (const Difference& difference : machines.explained) {
      if (++all_cards_ <= kMostCards) cards_ += card(difference);
    }
    return html + footnotes + differences();
  }

  std::string few(const std::optional<Changes>& changes) {
    rank_rows();
    std::string table_rows;
    for (size_t place = 0; place < std::min(rows_.size(), kMostRows); ++place)
      table_rows += table_row(*rows_[place].row);
    return tagged("p", changes ? changes->describe(joined_.options) : totals_.describe()) + '\n' + sources() +
           (changes ? limited(changes->table) : "") + table(table_rows) + limited(findings_of(joined_)) +
           differences() + effects() + unpartnered();
  }

  std::string differences() const {
    return with("<h2>Differences</h2>\n", cards_, left_out(all_cards_, kMostCards, "difference"));
  }

  // --expected has the column of every table.
  size_t hidden_columns() const { return joined_.columns[0].machine->is_expectation ? 1 : 0; }

  struct Ranked {
    const JoinedRow* row;
    std::pair<int64_t, bool> weight;  // The largest remainder, and whether anything differs.
  };

  // In their order, or if there are too many, from the most unexplained.
  void rank_rows() {
    for (const JoinedRow& row : joined_.rows) {
      if (!row.has_partner()) continue;
      Ranked& ranked = rows_.emplace_back(Ranked{&row, {}});
      for (const Difference& difference : differences_in(row, joined_)) {
        totals_.add(difference);
        ranked.weight =
            std::max(ranked.weight, {std::abs(difference.worst().unexplained), !difference.is_equal()});
      }
    }
    if (rows_.size() > kMostCards) std::ranges::stable_sort(rows_, std::greater{}, &Ranked::weight);
  }

  std::string sources() const {
    std::string html = "<dl>";
    for (const SourceColumn& column : joined_.columns) {
      html += tagged("dt", column.label + (&column == joined_.columns.data() ? ", the baseline" : "")) +
              tagged("dd", describe(column, joined_.results));
    }
    return html + "</dl>\n" + trap_list(traps_among(joined_, totals_));
  }

  std::string table_row(const JoinedRow& row) {
    std::vector<std::string> cells(joined_.columns.size(), "-");
    for (const JoinedCell cell : row.cells()) {
      const CellText text = describe(cell);
      cells[cell[0]->column] = escaped(text.value) + tagged("small", text.detail);
    }
    for (const Difference& difference : differences_in(row, joined_)) {
      std::string change = difference.is_equal() ? "equal" : with_sign(difference.median().total);
      if (!difference.is_equal() && !difference.is_between_builds() && ++all_cards_ <= kMostCards) {
        cards_ += card(difference);
        change = fmt::format(R"(<a href="#d{}">{}</a>)", all_cards_, change);
      }
      cells[difference.count().column] += "<small>" + change + "</small>";
    }
    std::string html = "<tr>" + tagged("td", subject_of(row)) + tagged("td", row.first().event.label) +
                       tagged("td", expected_in(row));
    for (const std::string& cell : std::span{cells}.subspan(hidden_columns()))
      html += "<td>" + cell + "</td>";
    return html + "</tr>\n";
  }

  std::string table(const std::string& rows) const {
    if (rows.empty()) return "";
    std::string heading = "<th>benchmark</th><th>event</th><th>expected</th>";
    for (const SourceColumn& column : std::span{joined_.columns}.subspan(hidden_columns()))
      heading += tagged("th", column.label);
    return fmt::format(
        R"(<h2>Counts</h2><p><small>The median, the number of samples and their spread, and the difference.{}</small></p>)"
        "\n<div class=\"scroll\"><table><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table></div>{}\n",
        rows_.size() > kMostCards ? " The largest remainders come first." : "", heading, rows,
        left_out(rows_.size(), kMostRows, "row"));
  }

  std::string card(const Difference& difference) const {
    const LoadedCount& first = difference.row->first();
    const std::string& baseline = joined_.columns[difference.reference().count->column].label;
    const std::string& compared = joined_.columns[difference.count().column].label;
    std::string html = fmt::format(R"(<article id="d{}"><h3>{} {}</h3><p>{}{}</p>)", all_cards_,
                                   escaped(as_string(subject_of(*difference.row), ", ", first.event.label)),
                                   tagged("small", describe_sides(difference, joined_)),
                                   tagged("strong", describe(difference, difference.median())),
                                   escaped(describe_guess(difference)));
    for (const std::string& outlier : describe_outliers(difference)) html += tagged("p", outlier);
    std::string keys;
    for (const Cause cause : kCauses) {
      const auto acts = [&](const Split& split) { return split.causes[cause] != 0; };
      if (std::ranges::any_of(difference.splits, acts))
        keys += legend_key(name_of(cause), kCauseWords[cause]);
    }
    if (difference.worst().unexplained != 0) keys += legend_key("unexplained", "unexplained");
    return html +
           fmt::format(
               R"(<div class="pair"><figure class="causes"><figcaption>By sample{}</figcaption>{}</figure>)"
               R"(<figure class="histogram"><figcaption>Samples{}{}</figcaption>{}</figure></div>)"
               "{}</article>\n",
               keys, cause_bars(difference), legend_key("baseline", baseline),
               legend_key("compared", compared), histogram(difference),
               trap_list(traps_in(difference, joined_.results)));
  }

  // With --expected, only the effects on the event in question.
  bool is_relevant(const LoadedEffect& effect) const {
    return hidden_columns() == 0 || std::ranges::any_of(joined_.rows, [&](const JoinedRow& row) {
             return effect.run->machine == row.first().machine().effects_machine &&
                    (effect.event.label == *row.first().event_key ||
                     name_of(effect.event.meaning) == *row.first().event_key);
           });
  }

  std::string effects() const {
    std::map<const LoadedMachine*, std::string_view> labels;
    for (const SourceColumn& column : joined_.columns) labels.try_emplace(column.machine, column.label);
    std::string plots;
    size_t all = 0;
    for (const LoadedEffect& effect : joined_.results.effects) {
      if (effect.points.empty() || !is_relevant(effect) || ++all > kMostPlots) continue;
      const auto label = labels.find(effect.run->machine);
      const std::string where = barecount::joined(
          {label != labels.end() ? std::string{label->second} : std::string{effect.run->machine->source_name},
           std::string{name_of(effect.core.type)}, fmt::format("n={}", effect.points.size())},
          ", ");
      plots +=
          fmt::format("<figure class=\"dose\"><figcaption>{}<br>{}</figcaption>{}</figure>\n",
                      tagged("strong", fmt::format("{} against {}", effect.event.label, *effect.cause_name)),
                      escaped(as_string(effect.exact ? "exactly " : "about ",
                                        effect.per->value < 0 ? "" : "+", *effect.per, " each; ", where)),
                      dose_plot(effect, *effect.cause_name));
    }
    return with(R"(<h2>Dose and response</h2><div class="plots">)", plots,
                "</div>\n" + left_out(all, kMostPlots, "plot"));
  }

  std::string unpartnered() const {
    std::string items;
    size_t all = 0;
    describe_unpartnered(joined_, [&](const std::string& sentence) {
      if (++all <= kMostRows) items += tagged("li", sentence);
    });
    return with("<h2>No partner</h2><ul>", items, "</ul>\n" + left_out(all, kMostRows, "line"));
  }

  const Joined& joined_;
  std::vector<Ranked> rows_;
  std::string cards_;
  size_t all_cards_ = 0;
  ComparisonTotals totals_;
};

}  // namespace

std::string page_of(const Joined& joined) { return Page{joined}.write(); }

}  // namespace barecount::compare
