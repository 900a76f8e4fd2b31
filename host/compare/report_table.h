// A table that fits both a terminal and a narrow page. Its texts are as users gave them, and are escaped
// here.
#pragma once

#include <string>
#include <vector>

namespace barecount::compare {

inline constexpr size_t kTextColumns = 120;

struct ReportCell {
  ReportCell(std::string shown = {}, std::string all = {})
      : text(std::move(shown)), unfolded(std::move(all)) {}
  ReportCell(const char* shown) : text(shown) {}

  std::string text;
  std::string unfolded;  // The whole of a list that `text` shortens. Only the page has it.
};

struct ReportTable {
  struct Column {
    std::string heading;
    bool is_number = false;
  };

  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<ReportCell>> rows{};  // One with a single cell is a heading for those below it.
  bool is_evidence = false;                     // The page shows it on request.

  // Each is empty for a table with no rows, and leaves out a column with no text.
  std::string text() const;
  std::string html() const;
};

// Lines of at most `width` characters, broken after a comma where that is possible.
std::vector<std::string> wrapped(std::string_view text, size_t width);

}  // namespace barecount::compare
