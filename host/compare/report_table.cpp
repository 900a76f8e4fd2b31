#include "host/compare/report_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "host/render/old_page.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

constexpr size_t kGap = 2;

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }
size_t width_of(std::string_view text) {
  return static_cast<size_t>(std::ranges::count_if(text, starts_character));
}

size_t bytes_in(std::string_view text, size_t characters) {
  size_t bytes = 0;
  while (bytes < text.size() && (!starts_character(text[bytes]) || characters-- > 0)) ++bytes;
  return bytes;
}

// 0 for a column with no text.
std::vector<size_t> natural_widths(const ReportTable& table) {
  std::vector<size_t> widths(table.columns.size());
  for (const std::vector<ReportCell>& row : table.rows) {
    for (size_t at = 0; at < row.size() && row.size() > 1; ++at)
      widths[at] = std::max(widths[at], std::min(width_of(escape_for_terminal(row[at].text)), kTextColumns));
  }
  for (size_t at = 0; at < widths.size(); ++at) {
    if (widths[at] != 0)
      widths[at] = std::max(widths[at],
                            std::min(width_of(escape_for_terminal(table.columns[at].heading)), kTextColumns));
  }
  return widths;
}

// The widest text gives way, but the first column, which names the row, only when it is much the widest.
std::vector<size_t> fitted_widths(const ReportTable& table, size_t room) {
  std::vector<size_t> widths = natural_widths(table);
  room -= kGap * (widths.size() - static_cast<size_t>(std::ranges::count(widths, 0U)) - 1);
  constexpr size_t kWidestNumber = std::string_view{"-9,223,372,036,854,775,807"}.size();
  const auto slack = [&](size_t at) {
    return table.columns[at].is_number && widths[at] <= kWidestNumber ? std::min<size_t>(widths[at], 12)
                                                                      : widths[at] * (at == 0 ? 2 : 3);
  };
  while (std::accumulate(widths.begin(), widths.end(), size_t{0}) > room) {
    size_t widest = 0;
    for (size_t at = 1; at < widths.size(); ++at) widest = slack(at) > slack(widest) ? at : widest;
    --widths[widest];
  }
  return widths;
}

std::string row_lines(const ReportTable& table, const std::vector<ReportCell>& row,
                      const std::vector<size_t>& widths, size_t indent) {
  std::vector<std::vector<std::string>> cells;
  size_t height = 1;
  for (size_t at = 0; at < widths.size(); ++at) {
    cells.push_back(wrapped(widths[at] == 0 ? "" : row[at].text, widths[at]));
    height = std::max(height, cells.back().size());
  }
  std::string lines;
  for (size_t line = 0; line < height; ++line) {
    std::string text(indent, ' ');
    for (size_t at = 0; at < widths.size(); ++at) {
      if (widths[at] == 0) continue;
      const std::string part = line < cells[at].size() ? cells[at][line] : "";
      const std::string padding(widths[at] - width_of(part), ' ');
      text.append(table.columns[at].is_number ? padding + part : part + padding).append(kGap, ' ');
    }
    lines.append(trim_end(text)) += '\n';
  }
  return lines;
}

std::string cell_html(const ReportCell& cell) {
  if (cell.unfolded.empty()) return escaped(cell.text);
  return "<details>" + tagged("summary", cell.text) + escaped(cell.unfolded) + "</details>";
}

}  // namespace

std::vector<std::string> wrapped(std::string_view text, size_t width) {
  const std::string safe = escape_for_terminal(text);
  std::vector<std::string> lines;
  for (std::string_view rest = safe; !rest.empty(); rest = trim(rest)) {
    size_t end = bytes_in(rest, width);
    if (end < rest.size()) {
      const std::string_view start = rest.substr(0, end + 1);
      const size_t after_item = std::max(start.rfind(", ") + 1, start.rfind("; ") + 1),
                   space = start.rfind(' ') + 1;
      end = after_item != 0 ? after_item : space > 1 ? space - 1 : end;
      // A command, which stands between backquotes, starts a line and so may fit on it.
      const std::string_view line = rest.substr(0, end);
      if (std::ranges::count(line, '`') % 2 != 0 && line.rfind('`') != 0) end = line.rfind('`');
    }
    lines.emplace_back(trim_end(rest.substr(0, end)));
    rest.remove_prefix(end);
  }
  return lines;
}

std::string ReportTable::text() const {
  if (rows.empty()) return "";
  const size_t indent = std::ranges::any_of(rows, [](auto& row) { return row.size() == 1; }) ? kGap : 0;
  const std::vector<size_t> widths = fitted_widths(*this, kTextColumns - indent);
  std::vector<ReportCell> headings;
  headings.reserve(columns.size());
  for (const Column& column : columns) headings.emplace_back(column.heading);
  std::string lines = '\n' + with("", title, ":\n") + row_lines(*this, headings, widths, indent);
  for (const std::vector<ReportCell>& row : rows)
    lines += row.size() == 1 ? joined(wrapped(row[0].text, kTextColumns), "\n") + '\n'
                             : row_lines(*this, row, widths, indent);
  return lines;
}

std::string ReportTable::html() const {
  if (rows.empty()) return "";
  const std::vector<size_t> widths = natural_widths(*this);
  const auto style = [&](size_t at) { return columns[at].is_number ? R"( class="number")" : ""; };
  std::string table = R"(<table class="report"><thead><tr>)";
  for (size_t at = 0; at < columns.size(); ++at) {
    if (widths[at] != 0) table += fmt::format("<th{}>{}</th>", style(at), escaped(columns[at].heading));
  }
  table += "</tr></thead><tbody>\n";
  for (const std::vector<ReportCell>& row : rows) {
    if (row.size() == 1) {
      table +=
          fmt::format(R"(<tr class="subject"><th colspan="{}">{}</th>)", columns.size(), cell_html(row[0]));
    } else {
      table += "<tr>";
      for (size_t at = 0; at < columns.size(); ++at) {
        if (widths[at] != 0)
          table += fmt::format(R"(<td{} data-heading="{}">{}</td>)", style(at), escaped(columns[at].heading),
                               cell_html(row[at]));
      }
    }
    table += "</tr>\n";
  }
  table += "</tbody></table>\n";
  return is_evidence ? R"(<details class="evidence">)" + tagged("summary", title) + table + "</details>\n"
                     : (title.empty() ? "" : tagged("h2", title)) + table;
}

}  // namespace barecount::compare
