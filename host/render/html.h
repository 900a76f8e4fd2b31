// A document as one HTML page, with no script and nothing to fetch.
#pragma once

#include <optional>

#include "host/render/footnotes.h"

namespace barecount::render {

// Of each section: rows and sentences, and figures and subsections. A browser labours past these.
inline constexpr size_t kMostPageRows = 5000, kMostPageItems = 300;

class HtmlWriter {
 public:
  void write(const Block& block);
  // The HTML of the blocks since the last call.
  std::string take();

 private:
  void put(const Heading& heading);
  void put(const Sentence& sentence);
  void put(const Field& field);
  void put(const Note& note);
  void put(const Quotation& quotation);
  void put(const Table& table);
  void put(const Figure& figure);
  void put(const Footnotes& /*footnotes*/) {}

  // Counts a row or an item. False if the section is full.
  bool has_room(size_t& used, size_t most) const;
  // Blocks of one kind that follow each other share an element.
  void begin_group(std::string_view start = "", std::string_view end = "");
  void end_table();
  void end_subsection();
  void end_section();
  std::string phrase_html(const Phrase& phrase);
  void put_footnotes();

  std::string html_, heading_;  // The heading waits until something follows it.
  std::string_view group_start_, group_end_, section_end_;
  std::optional<Table> table_;  // Until no more rows can come.
  FootnoteList footnotes_;
  size_t rows_ = 0, items_ = 0;
  bool is_in_subsection_ = false;
};

}  // namespace barecount::render
