// The parts of a document. Their texts are as users gave them: each writer escapes them in its own way.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "kernel/core/answer/answer.h"

namespace barecount::render {

enum class Medium : uint8_t { Both, Terminal, Page };

// The text of a sentence or of a table's cell.
struct Phrase {
  struct Footnote {
    size_t position;  // In `text`.
    std::string text;
  };

  Phrase(std::string words = {}, Grade colour = Grade::Plain) : text(std::move(words)), grade(colour) {}
  Phrase(std::string_view words) : text(words) {}
  Phrase(const char* words) : text(words) {}

  // Puts a mark such as [1] after the text so far. Equal notes share a number, and an empty one is no note.
  void add_footnote(std::string_view note) {
    if (!note.empty()) footnotes.push_back({text.size(), std::string{note}});
  }

  std::string text;
  std::vector<Footnote> footnotes;
  // The rest is for the page only.
  std::string unfolded;  // The whole of a list that `text` shortens.
  size_t link = 0;       // A heading's anchor.
  Grade grade = Grade::Plain;
};

// Starts a section, which is left out if nothing follows.
struct Heading {
  std::string text;
  Medium medium = Medium::Both;  // Of the heading alone.
  bool is_folded = false;        // The page shows the section on request.
  bool is_subsection = false;    // A card on the page. In the terminal, its sentences are indented.
  size_t anchor = 0;
};

struct Sentence {
  Phrase phrase;
  bool starts_paragraph = false;
  bool is_indented = false;
  bool wraps = false;  // Otherwise it stays on one line, since it may hold a command to copy.
};

// "CPU:     Pentium 4". Those that follow each other form one list.
struct Field {
  std::string label, text;  // With no text it is left out.
};

// A warning: "Note: ..." in the terminal, and a coloured box on the page.
struct Note {
  std::string text;
  bool wraps = false;
};

// What a program wrote, line by line.
struct Quotation {
  std::string text;
};

struct TableColumn {
  std::string heading;
  bool is_number = false;
  size_t least_width = 0;  // In the terminal. With none, a column that has no text is left out.
  Medium medium = Medium::Both;
};

// One with no rows is left out.
struct Table {
  std::vector<TableColumn> columns;
  std::vector<std::vector<Phrase>> rows = {};
  bool wraps =
      true;  // Cells wrap so that the table fits the terminal. Otherwise a row is one line, for grep.
  // More rows of the last table, so that a long one is printed as it comes. Its headings are printed again
  // only if a column widens.
  bool continues = false;

  // A row of one cell is a heading for the rows below it.
  bool is_subheading(const std::vector<Phrase>& row) const { return row.size() == 1 && columns.size() > 1; }
};

struct LegendKey {
  std::string style, text;  // A class of style.h.
};

// Only the page has it. Those that follow each other stand side by side.
struct Figure {
  std::string title, caption;
  std::function<std::string()> draw;  // With plots.h or svg.h. Called at once, or never.
  std::vector<LegendKey> legend = {};
  bool is_wide = false;
};

// Where the terminal prints the footnotes so far. The page shows each under its own table or sentence.
struct Footnotes {
  bool wrap = false;
};

using Block = std::variant<Heading, Sentence, Field, Note, Quotation, Table, Figure, Footnotes>;

}  // namespace barecount::render
