#include "host/read/import/lines.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/system/strings.h"
#include "host/system/terminal.h"
#include "kernel/core/base/text.h"

namespace barecount::import {
namespace {

constexpr size_t kMaxLines = 5'000'000;

constexpr std::pair<std::string_view, std::string_view> kReplacements[] = {
    {"\uFEFF", ""},  {"\u200B", ""},  {"\u00A0", " "}, {"\u202F", " "}, {"\u2009", " "},
    {"\u2007", " "}, {"\u2019", "'"}, {"\u2018", "'"}, {"&lt;", "<"},   {"&gt;", ">"},
};

std::string plain(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    const auto* const found =
        is_printable(line[0]) && line[0] != '&'
            ? std::end(kReplacements)
            : std::ranges::find_if(kReplacements, [&](auto& each) { return line.starts_with(each.first); });
    const bool is_replaced = found != std::end(kReplacements);
    text += is_replaced ? found->second : line.substr(0, 1);
    line.remove_prefix(is_replaced ? found->first.size() : 1);
  }
  return text;
}

std::string clean(std::string_view raw) {
  const std::string text = plain(without_escapes(raw));
  std::string_view line = text;
  const bool has_log_time =
      line.size() > 19 && line[4] == '-' && line[7] == '-' && line[10] == 'T' && line[13] == ':';
  if (const size_t end = line.find_first_not_of("0123456789-T:.Z+");
      has_log_time && (end > line.size() || line[end] == ' '))
    take_until(line, " ");
  const size_t quoting = line.substr(0, line.find_first_not_of("> ")).rfind('>');
  line.remove_prefix(quoting + 1);
  line = trim_end(line);
  if (!line.starts_with('"')) return std::string{line};
  const std::string_view cell = trim_end(line, ",;");
  const std::vector<std::string> cells = split_cells(cell, ",");
  const bool is_one_cell = cells.size() == 1 && cell.ends_with('"') &&
                           std::ranges::count(cell, '"') == 2 + 2 * std::ranges::count(cells[0], '"');
  return is_one_cell ? cells[0] : std::string{line};
}

}  // namespace

Lines clean_lines(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    if (lines.size() == kMaxLines)
      throw error_at(kMaxLines, "another tool's output may have no more lines than this");
    lines.push_back(clean(take_line(text)));
  }
  return lines;
}

std::vector<std::string> split_cells(std::string_view line, std::string_view separator) {
  std::vector<std::string> cells(1);
  bool quoted = false, blank = true;
  while (!line.empty()) {
    size_t length = 1;
    if (quoted && line.starts_with("\"\"")) {
      cells.back() += '"';
      length = 2;
    } else if (line[0] == '"' && (quoted || blank)) {
      quoted = !quoted;
      blank = false;
    } else if (!quoted && line.starts_with(separator)) {
      cells.emplace_back();
      length = separator.size();
      blank = true;
    } else {
      cells.back() += line[0];
      blank = blank && is_space(line[0]);
    }
    line.remove_prefix(length);
  }
  for (std::string& cell : cells) cell = std::string{trim(cell)};
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::string without_cell_marks(std::string line) {
  std::ranges::replace_if(
      line, [](char letter) { return letter == '"' || letter == '\t'; }, ' ');
  return line.erase(line.find_last_not_of(",; ") + 1);
}

std::vector<std::string_view> split_words(std::string_view line) {
  std::vector<std::string_view> words;
  while (!(line = trim(line)).empty()) words.push_back(take_until(line, " \t"));
  return words;
}

InputError error_at(size_t line, std::string_view problem) {
  return InputError{fmt::format("line {}: {}", line, problem)};
}

InputError cut_row(const Lines& lines, size_t index, std::string_view tool) {
  return error_at(index + 1, fmt::format("{} is not a whole row of {}: was it wrapped or cut short?",
                                         excerpt(lines[index]), tool));
}

bool digits_follow(const Lines& lines, size_t index) {
  if (index + 1 == lines.size()) return false;
  const std::string next = without_cell_marks(lines[index + 1]);
  return !next.empty() && next.find_first_not_of("0123456789, ") == kNone;
}

std::string excerpt(std::string_view text) {
  constexpr size_t kShown = 80;
  text = trim(text);
  return fmt::format("'{}{}'", text.substr(0, kShown), text.size() > kShown ? "..." : "");
}

}  // namespace barecount::import
