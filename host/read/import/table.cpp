// benchmark,event,value: for PAPI, Pin and any other tool.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "host/read/import/reading.h"
#include "host/read/import/spelling.h"
#include "kernel/core/base/text.h"
#include "kernel/core/results/names.h"

namespace barecount::import {
namespace {

using Cells = std::vector<std::string>;

constexpr std::string_view kSeparators[] = {"\t", ";", ",", "|"};
constexpr std::string_view kMissingValues[] = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"};
constexpr size_t kAbsent = SIZE_MAX;

struct Layout {
  std::string_view separator;
  size_t benchmark = 0, event = 1, value = 2, unit = kAbsent, columns = 3, source = kAbsent, status = kAbsent;
};

std::optional<Layout> parse_header(std::string_view line, size_t number) {
  const std::string lower = lower_case(line.substr(line.starts_with('#') ? 1 : 0));
  if (lower.find("event") == std::string::npos) return std::nullopt;
  for (const std::string_view separator : kSeparators) {
    const Cells cells = split_cells(lower, separator);
    const auto column = [&](std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) {
        const auto found = std::find(cells.begin(), cells.end(), name);
        if (found == cells.end()) continue;
        if (std::count(found, cells.end(), name) > 1) {
          throw error_at(number, fmt::format("two columns are named {}: remove one", name));
        }
        return static_cast<size_t>(found - cells.begin());
      }
      return kAbsent;
    };
    const auto place_of = [&](std::string_view name) {
      return static_cast<size_t>(std::ranges::find(cells, name) - cells.begin());
    };
    const Layout layout{separator,          column({"benchmark", "program"}),
                        column({"event"}),  column({"value", "count"}),
                        column({"unit"}),   cells.size(),
                        place_of("source"), place_of("status")};
    if (layout.event != kAbsent && layout.value != kAbsent) return layout;
  }
  return std::nullopt;
}

std::optional<Layout> layout_of_row(std::string_view line) {
  for (const std::string_view separator : kSeparators) {
    const Cells cells = split_cells(line, separator);
    if (cells.size() >= 3 && read_spelling(cells[1]).is_known && looks_like_number(cells[2]) &&
        !looks_like_number(cells[0])) {
      return Layout{separator};
    }
  }
  return std::nullopt;
}

// People write cpu/event=0xc4,umask=0x1/ without quotes, as perf does.
void rejoin_event(Cells& cells, const Layout& layout) {
  if (layout.separator != "," || layout.event >= cells.size()) return;
  const auto event = cells.begin() + static_cast<ptrdiff_t>(layout.event);
  if (std::count(event->begin(), event->end(), '/') != 1 || event->find('=') == std::string::npos) return;
  const auto last =
      std::find_if(event + 1, cells.end(), [](auto& cell) { return cell.find('/') < cell.size(); });
  if (last == cells.end()) return;
  for (auto part = event + 1; part <= last; ++part) *event += ',' + *part;
  cells.erase(event + 1, last + 1);
}

}  // namespace

void find_table(const Lines& lines, RecognizeBy by, ParsedFile& parsed) {
  std::optional<Layout> layout;
  std::map<std::string, size_t> blocks;
  for (size_t index = 0; index < lines.size(); ++index) {
    const std::string& line = lines[index];
    const size_t number = index + 1;
    if (const std::optional<Layout> header = parse_header(line, number)) {
      layout = header;
      continue;
    }
    if (!layout && by == RecognizeBy::EventNames) layout = layout_of_row(line);
    if (!layout || line.starts_with('#') || line.find_first_not_of("-|:+= ") == std::string::npos) continue;
    if (std::count(line.begin(), line.end(), '"') % 2 != 0) {
      throw error_at(number, "a quote is not closed: a cell may hold no line break");
    }
    Cells cells = split_cells(line, layout->separator);
    rejoin_event(cells, *layout);
    // An apostrophe tells a spreadsheet that the rest is text.
    const auto cell = [&](size_t column) {
      return column < cells.size() ? cells[column].substr(cells[column].starts_with('\'') ? 1 : 0) : "";
    };
    const std::string name = cell(layout->benchmark), event = cell(layout->event),
                      value = cell(layout->value);
    if (event.empty() && value.empty()) {
      if (cells.size() != 1 || !layout_of_row(line)) continue;  // A blank row, or a remark.
      throw error_at(number, "this row has another separator than the rows above it");
    }
    if (event.empty() && lower_case(name).starts_with("total")) continue;
    if (cells.size() > layout->columns) {
      throw error_at(number,
                     fmt::format("{} has more than {} cells: put quotes around a number or a name that "
                                 "holds the separator",
                                 excerpt(line), layout->columns));
    }
    if (event.empty() || (name.empty() && layout->benchmark != kAbsent)) {
      throw error_at(number, fmt::format("this row names no {}", event.empty() ? "event" : "benchmark"));
    }
    const auto [entry, is_new] = blocks.try_emplace(name, parsed.blocks.size());
    if (is_new) parsed.blocks.push_back({.tool = kCsv, .name = name});
    Block& block = parsed.blocks[entry->second];
    // Our own CSV has a source and a status. A difference of two events or regions can be below 0.
    const std::optional<Source> source = enumerator_named<Source>(cell(layout->source));
    const bool is_negative = source && value.starts_with('-');
    const std::string status = source ? lower_case(cell(layout->status)) : "";
    block.is_from_model |= is_on_model(source);
    block.readings.push_back(
        {.line = number,
         .value = find_choice(kMissingValues, value) ? std::string{kNotCounted}
                                                     : value.substr(is_negative ? 1 : 0),
         .unit = cell(layout->unit),
         .event = event,
         .caveat = status == name_of(Verdict::Estimate) ? "was an estimate when the file was written" : "",
         .is_negative = is_negative,
         .failure = status == name_of(RefusalKind::Failed) ? "it had failed when the file was written" : ""});
  }
  if (layout && layout->benchmark != kAbsent && blocks.empty())
    throw error_at(lines.size(), "no rows follow the header");
}

}  // namespace barecount::import
