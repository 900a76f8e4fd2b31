#include "host/compare/findings.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/compare/wording.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

constexpr const char* kNotMeasured = "not measured";

// A survey judges hundreds of events.
std::string shortened(const std::set<std::string>& events) {
  constexpr size_t kShown = 8;
  if (events.size() <= kShown) return joined(events, ", ");
  return fmt::format("{} and {} more", joined({events.begin(), std::next(events.begin(), kShown - 1)}, ", "),
                     events.size() - kShown + 1);
}

ReportCell folded(const std::string& shown, const std::string& all) {
  return {shown, shown == all ? "" : all};
}

// Of all the cores and runs of one type. An event is exact only if each of them found it so.
class CoreFindings {
 public:
  void add(const LoadedFinding& finding) {
    if (finding.recommended)
      is_exact_.try_emplace(*finding.event, true).first->second &= *finding.recommended;
    skid_ = std::max(skid_, finding.largest_skid);
    missed_ = std::max(missed_, finding.missed);
    if (finding.smis_per_second > smis_per_second_) {
      smis_per_second_ = finding.smis_per_second;
      are_gaps_ = finding.are_gaps;
    }
  }

  void add(const LoadedEffect& effect) {
    has_interrupts_ = true;
    if (effect.per->value != 0 || !effect.exact)
      moved_[{!effect.exact, effect.per->value}].emplace(effect.event.label);
  }

  std::vector<ReportCell> cells(const std::string& name) const {
    return {name, exact_events(), interrupt(), skid(), smis()};
  }

 private:
  ReportCell exact_events() const {
    std::set<std::string> events;
    for (const auto& [event, is_exact] : is_exact_) {
      if (is_exact) events.insert(event);
    }
    if (events.empty()) return is_exact_.empty() ? kNotMeasured : "none of " + grouped(std::ssize(is_exact_));
    return folded(shortened(events), joined(events, ", "));
  }

  ReportCell interrupt() const {
    if (moved_.empty()) return has_interrupts_ ? "nothing" : kNotMeasured;
    std::vector<std::string> shown, all;
    for (const auto& [rate, events] : moved_) {
      const std::string amount = as_string(rate.first ? "about " : "", Thousandths{rate.second}, " to ");
      shown.push_back(amount + shortened(events));
      all.push_back(amount + joined(events, ", "));
    }
    return folded(joined(shown, "; "), joined(all, "; "));
  }

  std::string skid() const {
    const std::string text =
        joined({skid_ ? grouped(*skid_) : "", missed_ > 0 ? grouped(*missed_) + " missed" : ""}, ", ");
    return text.empty() ? kNotMeasured : text;
  }

  std::string smis() const {
    if (!smis_per_second_) return kNotMeasured;
    return as_string(Thousandths{*smis_per_second_}, are_gaps_ ? " TSC gaps" : "");
  }

  std::map<std::string, bool> is_exact_;
  std::map<std::pair<bool, int64_t>, std::set<std::string>> moved_;  // By whether it is a fit, and how much.
  std::optional<int64_t> skid_, missed_, smis_per_second_;
  bool has_interrupts_ = false, are_gaps_ = false;
};

}  // namespace

ReportTable findings_of(const Joined& joined) {
  std::multimap<std::pair<size_t, const LoadedMachine*>, const SourceColumn*> columns;
  for (const SourceColumn& column : joined.columns) {
    for (const size_t file : column.files) columns.insert({{file, column.machine}, &column});
  }
  std::map<std::string, CoreFindings> by_name;
  std::set<const SourceColumn*> studied;
  const auto add = [&](const auto& found, CoreType core_type) {
    const auto [first, last] = columns.equal_range({found.run->file, found.run->machine});
    for (auto entry = first; entry != last; ++entry) {
      const SourceColumn* const column = entry->second;
      if (column->core_type != CoreType::Uniform && column->core_type != core_type) continue;
      by_name[column->label + (column->core_type == core_type ? "" : with(" ", core_word(core_type)))].add(
          found);
      studied.insert(column);
    }
  };
  for (const LoadedFinding& finding : joined.results.findings) add(finding, finding.core_type);
  for (const LoadedEffect& effect : joined.results.effects) {
    if (effect.cause == Cause::Interrupts && effect.is_understood && effect.includes_own_work != true)
      add(effect, effect.core.type);
  }
  ReportTable table{"Findings",
                    {{"machine"}, {"exact events"}, {"an interrupt adds"}, {"skid", true}, {"SMIs/s", true}}};
  if (studied.size() < (joined.has_many_machines() ? 1U : 2U)) return table;
  for (const SourceColumn& column : joined.columns) {
    if (column.machine->is_bare() && !studied.contains(&column)) by_name.try_emplace(column.label);
  }
  for (const auto& [name, findings] : by_name) table.rows.push_back(findings.cells(name));
  return table;
}

}  // namespace barecount::compare
