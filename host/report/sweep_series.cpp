#include "host/report/sweep_series.h"

#include <map>

#include "host/report/table.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

// "fib (2)" is fib with other arguments.
std::string_view without_number(std::string_view label) {
  const size_t start = label.rfind(" (");
  if (start == std::string_view::npos || !label.ends_with(')')) return label;
  return parse_digits(label.substr(start + 2, label.size() - start - 3), 10) ? label.substr(0, start) : label;
}

std::vector<std::string_view> parts_of(std::string_view swept) {
  std::vector<std::string_view> parts;
  for (size_t comma; (comma = swept.rfind(", ")) != std::string_view::npos; swept = swept.substr(0, comma))
    parts.push_back(swept.substr(comma + 2));
  parts.push_back(swept);
  std::ranges::reverse(parts);
  return parts;
}

}  // namespace

std::vector<SweepSeries> sweep_series_in(const std::vector<StoredRecord>& records, bool names_cores) {
  std::vector<SweepSeries> all;
  std::map<std::array<std::string, 3>, size_t> places;
  for (const StoredRecord& record : records) {
    const auto* const count = record.as<CountRecord>();
    if (!count || !count->figures() || count->figures()->samples.empty()) continue;
    const std::vector<std::string_view> parts = parts_of(count->swept);
    for (size_t index = 0; index < parts.size(); ++index) {
      std::string_view value = parts[index];
      const std::string name{take_until(value, "=")};
      if (value.empty() || parts[index].find(' ') != std::string_view::npos) continue;
      std::vector<std::string> others{parts.begin(), parts.end()};
      others[index].clear();
      const std::string fixed = joined(others, ", ");
      CountRecord shared = *count;
      shared.benchmark.label = without_number(count->benchmark.label);
      shared.swept = fixed;
      const SweepSeries series{std::string{count->event.label}, name, subject_of(shared, names_cores)};
      const auto [place, is_new] = places.try_emplace({series.event, name, series.subject}, all.size());
      if (is_new) all.push_back(series);
      all[place->second].points.push_back({value, count->figures()->samples});
    }
  }
  std::erase_if(all, [](const SweepSeries& series) { return series.points.size() < 2; });
  return all;
}

}  // namespace barecount
