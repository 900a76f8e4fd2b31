#include "host/render/html.h"

#include <algorithm>

#include "host/render/markup.h"
#include "host/system/strings.h"

namespace barecount::render {
namespace {

std::string class_attribute(Grade grade, bool is_number = false) {
  const char* const colour = grade == Grade::Good   ? "good"
                             : grade == Grade::Fair ? "fair"
                             : grade == Grade::Poor ? "poor"
                                                    : "";
  return wrap_if_nonempty(" class=\"", joined({is_number ? "number" : "", colour}, " "), "\"");
}

}  // namespace

void HtmlWriter::write(const Block& block) {
  std::visit([&](const auto& each) { put(each); }, block);
}

std::string HtmlWriter::take() {
  end_section();
  return std::exchange(html_, {});
}

bool HtmlWriter::has_room(size_t& used, size_t most) const {
  return is_in_subsection_ ? items_ <= kMostPageItems : ++used <= most;
}

void HtmlWriter::begin_group(std::string_view start, std::string_view end) {
  html_ += std::exchange(heading_, {});
  end_table();
  if (start == group_start_) return;
  html_.append(std::exchange(group_end_, end)).append(start);
  group_start_ = start;
}

void HtmlWriter::end_subsection() {
  if (heading_.empty()) begin_group();
  if (std::exchange(is_in_subsection_, false) && items_ <= kMostPageItems) html_ += "</article>\n";
}

void HtmlWriter::end_section() {
  end_subsection();
  const size_t left_out = rows_ - std::min(rows_, kMostPageRows) + items_ - std::min(items_, kMostPageItems);
  if (left_out != 0) html_ += tagged("p", "and " + grouped(static_cast<int64_t>(left_out)) + " more: see -o");
  if (heading_.empty()) html_ += section_end_;
  heading_.clear();
  section_end_ = {};
  rows_ = items_ = 0;
}

void HtmlWriter::put(const Heading& heading) {
  heading.is_subsection ? end_subsection() : end_section();
  if (heading.medium == Medium::Terminal || heading.text.empty()) return;
  if (!heading.is_subsection) {
    heading_ = heading.is_folded ? "<details class=\"folded\">" + tagged("summary", heading.text)
                                 : tagged("h2", heading.text);
    section_end_ = heading.is_folded ? "</details>\n" : "";
    return;
  }
  if (has_room(items_, kMostPageItems)) {
    begin_group();
    html_ +=
        fmt::format("<article{}>{}", heading.anchor == 0 ? "" : fmt::format(" id=\"d{}\"", heading.anchor),
                    tagged("h3", heading.text));
  }
  is_in_subsection_ = true;
}

std::string HtmlWriter::phrase_html(const Phrase& phrase) {
  std::string html = escape_for_html(footnotes_.marked(phrase));
  if (phrase.link != 0) html = fmt::format("<a href=\"#d{}\">{}</a>", phrase.link, html);
  if (phrase.unfolded.empty()) return html;
  return fmt::format("<details><summary>{}</summary>{}</details>", html, escape_for_html(phrase.unfolded));
}

void HtmlWriter::put_footnotes() {
  for (const std::string& line : footnotes_.take())
    html_ += fmt::format("<p class=\"footnote\">{}</p>\n", escape_for_html(line));
}

void HtmlWriter::put(const Sentence& sentence) {
  if (!has_room(rows_, kMostPageRows)) return;
  begin_group();
  html_ += fmt::format("<p{}>{}</p>\n", class_attribute(sentence.phrase.grade), phrase_html(sentence.phrase));
  put_footnotes();
}

void HtmlWriter::put(const Field& field) {
  if (field.text.empty() || !has_room(rows_, kMostPageRows)) return;
  begin_group("<dl>", "</dl>\n");
  html_ += tagged("dt", field.label) + tagged("dd", field.text);
}

void HtmlWriter::put(const Note& note) {
  if (!has_room(rows_, kMostPageRows)) return;
  begin_group("<ul class=\"notes\">", "</ul>\n");
  html_ += tagged("li", note.text);
}

void HtmlWriter::put(const Quotation& quotation) {
  if (!has_room(rows_, kMostPageRows)) return;
  begin_group();
  html_ += "<pre>";
  for (std::string_view rest = quotation.text; !rest.empty();)
    html_ += escape_for_html(take_line(rest)) + '\n';
  html_ += "</pre>\n";
}

void HtmlWriter::put(const Figure& figure) {
  if (!has_room(items_, kMostPageItems)) return;
  begin_group(figure.is_wide ? "<div class=\"pair\">" : "<div class=\"plots\">", "</div>\n");
  html_ += "<figure><figcaption>" + tagged("strong", figure.title) +
           wrap_if_nonempty("<br>", escape_for_html(figure.caption));
  for (const auto& [style, text] : figure.legend)
    html_ += fmt::format("<i class=\"{}\"></i>{}", style, escape_for_html(text));
  html_ += "</figcaption>" + figure.draw() + "</figure>\n";
}

void HtmlWriter::put(const Table& table) {
  bool continues = table.continues && table_;
  for (const std::vector<Phrase>& row : table.rows) {
    if (!has_room(rows_, kMostPageRows)) continue;
    if (!std::exchange(continues, true)) {
      begin_group();
      table_ = Table{table.columns};
    }
    table_->rows.push_back(row);
  }
}

void HtmlWriter::end_table() {
  if (!table_) return;
  const Table table = *std::exchange(table_, {});
  std::vector<size_t> shown;
  html_ += "<div class=\"scroll\"><table><thead><tr>";
  for (size_t at = 0; at < table.columns.size(); ++at) {
    const TableColumn& column = table.columns[at];
    const auto has_text = [&](const std::vector<Phrase>& row) {
      return !table.is_subheading(row) && at < row.size() &&
             !(row[at].text.empty() && row[at].footnotes.empty());
    };
    if (column.medium == Medium::Terminal || std::ranges::none_of(table.rows, has_text)) continue;
    shown.push_back(at);
    html_ += fmt::format("<th{}>{}</th>", class_attribute(Grade::Plain, column.is_number),
                         escape_for_html(column.heading));
  }
  html_ += "</tr></thead><tbody>\n";
  for (const std::vector<Phrase>& row : table.rows) {
    if (table.is_subheading(row)) {
      html_ += fmt::format("<tr class=\"subject\"><th colspan=\"{}\">{}</th></tr>\n", shown.size(),
                           phrase_html(row[0]));
      continue;
    }
    html_ += "<tr>";
    for (const size_t at : shown) {
      const Phrase& cell = at < row.size() ? row[at] : Phrase{};
      html_ += fmt::format("<td{} data-heading=\"{}\">{}</td>",
                           class_attribute(cell.grade, table.columns[at].is_number),
                           escape_for_html(table.columns[at].heading), phrase_html(cell));
    }
    html_ += "</tr>\n";
  }
  html_ += "</tbody></table></div>\n";
  put_footnotes();
}

}  // namespace barecount::render
