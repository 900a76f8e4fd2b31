#include "host/report/page.h"

#include <fmt/core.h>

#include <functional>
#include <set>

#include "host/html/document.h"
#include "host/html/plots.h"
#include "host/report/answers.h"
#include "host/report/sweep_series.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"
#include "kernel/core/answer/answer.h"
#include "kernel/core/results/summary.h"

namespace barecount {
namespace {

// Of each list of one run. A browser labours past these, and -o has everything.
constexpr size_t kMostPageRows = 5000, kMostPagePlots = 300;

// Keeps the first items, and counts the rest.
class Items {
 public:
  explicit Items(size_t most) : most_(most) {}

  void add(const std::function<std::string()>& item) {
    if (++size_ <= most_) html_ += item();
  }
  int64_t size() const { return static_cast<int64_t>(size_); }
  std::string between(std::string_view before, std::string_view after) const {
    return with(before, html_, after) +
           (size_ > most_ ? tagged("p", fmt::format("and {} more: see -o", size_ - most_)) : "");
  }

 private:
  size_t most_, size_ = 0;
  std::string html_;
};

std::string folded(std::string_view summary, std::string_view html) {
  return with("<details>" + tagged("summary", summary), html, "</details>\n");
}

std::string_view class_of(Grade grade) {
  return grade == Grade::Good ? "good" : grade == Grade::Fair ? "fair" : grade == Grade::Poor ? "poor" : "";
}

class AnswerHtml final : public AnswerSink {
 public:
  void sentence(std::string_view text, Grade grade) override {
    (columns_.empty() ? opening_ : closing_) +=
        fmt::format("<p class=\"{}\">{}</p>\n", class_of(grade), escaped(text));
  }
  void begin_table(std::span<const Column> columns) override { columns_ = columns; }
  void row(Texts cells, std::string_view remark, Grade grade) override {
    rows_.add([&] {
      std::string html = "<tr>";
      for (size_t index = 0; index < cells.size(); ++index) {
        const bool is_verdict = index + 1 == cells.size() && !columns_[index].is_number;
        html += fmt::format(R"(<td class="{} {}">{})", alignment(index), is_verdict ? class_of(grade) : "",
                            escaped(cells[index]));
        if (!is_verdict) html += "</td>";
      }
      if (columns_.back().is_number) html += R"(<td class="words">)";
      return html + (cells.back().empty() ? escaped(remark) : with("<small>", escaped(remark), "</small>")) +
             "</td></tr>\n";
    });
  }

  std::string html() const {
    std::string headings;
    for (size_t index = 0; index < columns_.size(); ++index)
      headings +=
          fmt::format(R"(<th class="{}">{}</th>)", alignment(index), escaped(columns_[index].heading));
    return opening_ +
           rows_.between(R"(<div class="scroll"><table class="answer"><thead><tr>)" + headings +
                             "</tr></thead><tbody>\n",
                         "</tbody></table></div>\n") +
           with(R"(<div class="notes">)", closing_, "</div>\n");
  }

 private:
  std::string_view alignment(size_t index) const { return columns_[index].is_number ? "number" : "words"; }

  std::span<const Column> columns_;
  std::string opening_, closing_;
  Items rows_{kMostPageRows};
};

class RunPage {
 public:
  explicit RunPage(const RunRecords& run) : run_(run) {
    std::set<std::optional<unsigned>> cores;
    for_each<CountRecord>(
        [&](const CountRecord& count, const StoredRecord&) { cores.insert(count.core.number); });
    names_cores_ = cores.size() > 1;
  }

  std::string html() const { return machine() + answers() + sweeps() + doses() + histograms() + counts(); }

 private:
  template <class Record, class Visit>
  void for_each(Visit visit) const {
    for (const StoredRecord& record : run_.records) {
      if (const auto* const typed = record.as<Record>()) visit(*typed, record);
    }
  }

  std::string machine() const {
    std::string text, problems;
    bool has_ended = false;
    for (const StoredRecord& record : run_.records) {
      if (const auto* const machine = record.as<MachineRecord>()) text += describe(*machine, run_.source);
      if (const auto* const pmu = record.as<PmuRecord>()) text += describe(*pmu);
      if (const auto* const error = record.as<ErrorRecord>()) problems += tagged("li", error->text);
      has_ended |= record.as<EndRecord>() != nullptr;
    }
    if (!has_ended) problems += tagged("li", "The run or its log was cut short.");
    std::string lines;
    for (std::string_view rest = text; !rest.empty();) lines += escaped(take_line(rest)) + '\n';
    return with("<pre>", lines, "</pre>\n") + with(R"(<ul class="traps">)", problems, "</ul>\n");
  }

  std::string answers() const {
    RunFindings gathered;
    for (const StoredRecord& record : run_.records) gathered.add(record);
    const Findings& findings = gathered.finish();
    std::string html;
    for (const Question question : kEvery<Question>) {
      for_each_answer(findings, question, [&](const Answer& answer) {
        AnswerHtml body;
        answer.tell(body);
        html += tagged("h2", answer.title()) + body.html();
      });
    }
    return html;
  }

  // What moved is in the open, and the rest is folded away.
  static std::string plots(std::string_view title, const Items& moved, const Items& still,
                           std::string_view of_still) {
    constexpr std::string_view kOpen = R"(<div class="plots">)", kClose = "</div>\n";
    return with(tagged("h2", title),
                moved.between(kOpen, kClose) + folded(as_string(of_still, " (", Grouped{still.size()}, ')'),
                                                      still.between(kOpen, kClose)));
  }

  std::string sweeps() const {
    Items figures{kMostPagePlots};
    for (const SweepSeries& series : sweep_series_in(run_.records, names_cores_)) {
      figures.add([&] {
        return fmt::format("<figure class=\"sweep\"><figcaption>{}<br>{}</figcaption>{}</figure>\n",
                           tagged("strong", fmt::format("{} against {}", series.event, series.parameter)),
                           escaped(series.subject),
                           sweep_plot(series.points, series.event, series.parameter));
      });
    }
    return figures.between(R"(<h2>Sweeps</h2><div class="pair">)", "</div>\n");
  }

  std::string doses() const {
    Items moved{kMostPagePlots}, still{kMostPagePlots};
    for_each<EffectRecord>([&](const EffectRecord& effect, const StoredRecord& record) {
      if (effect.points.empty() || !effect.per) return;
      (effect.per->value != 0 || !effect.exact ? moved : still).add([&] {
        const std::string_view cause = record.spelling("cause", name_of(effect.cause));
        const std::string each =
            as_string(effect.exact ? "exactly " : "about ", effect.per->value > 0 ? "+" : "", *effect.per,
                      " each", effect.includes_own_work == true ? ", with its own instructions" : "");
        return fmt::format("<figure class=\"dose\"><figcaption>{}<br>{}</figcaption>{}</figure>\n",
                           tagged("strong", fmt::format("{} against {}", effect.event.label, cause)),
                           escaped(joined({each, std::string{effect.benchmark},
                                           names_cores_ ? with("core ", effect.core.number) : ""},
                                          "; ")),
                           dose_plot(effect, cause));
      });
    });
    return plots("Dose and response", moved, still, "Causes that added nothing");
  }

  std::string histograms() const {
    Items varied{kMostPagePlots}, equal{kMostPagePlots};
    for_each<CountRecord>([&](const CountRecord& count, const StoredRecord&) {
      if (!count.figures() || count.figures()->samples.size() < 2) return;
      (summarize(count).spread ? varied : equal).add([&] {
        return fmt::format("<figure class=\"histogram\"><figcaption>{}<br>{}</figcaption>{}</figure>\n",
                           tagged("strong", count.event.label), escaped(subject_of(count, names_cores_)),
                           histogram_plot({{count.figures()->samples, "compared"}}, kSmallPlot));
      });
    });
    return plots("Histograms", varied, equal, "Counts whose samples are all equal");
  }

  std::string count_row(const CountRecord& count, const StoredRecord& record) const {
    std::string html = "<tr>";
    const CountCells cells = cells_of(count, record.spelling("status"), run_.source, names_cores_);
    for (const std::string& cell : std::span{cells}.first(cells.size() - 1)) html += tagged("td", cell);
    const std::string reason{count.refusal() ? count.refusal()->reason : ""};
    return fmt::format("{}<td class=\"words\">{}</td></tr>\n", html,
                       tagged("small", joined({cells.back(), reason, std::string{count.caveat}}, "; ")));
  }

  std::string counts() const {
    Items own{kMostPageRows}, of_studies{kMostPageRows};
    for_each<CountRecord>([&](const CountRecord& count, const StoredRecord& record) {
      (count.study ? of_studies : own).add([&] { return count_row(count, record); });
    });
    std::string open = R"(<div class="scroll"><table class="counts"><thead><tr>)";
    for (const std::string& heading : count_headings()) open += tagged("th", heading);
    open += "</tr></thead><tbody>\n";
    constexpr std::string_view kClose = "</tbody></table></div>\n";
    return with(
        "<h2>Counts</h2>",
        own.between(open, kClose) + folded(as_string("The studies' rows (", Grouped{of_studies.size()}, ')'),
                                           of_studies.between(open, kClose)));
  }

  const RunRecords& run_;
  bool names_cores_ = false;
};

}  // namespace

std::string machine_page(const std::vector<RunRecords>& runs) {
  std::string body;
  for (const RunRecords& run : runs) body += (body.empty() ? "" : "<hr>\n") + RunPage{run}.html();
  return html_document("barecount results", body);
}

}  // namespace barecount
