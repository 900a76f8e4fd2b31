// After the run: the answers and the table a page at a time, and the QR codes beside or after them, round and
// round.
#pragma once

#include "kernel/machine/screen/code_pages.h"
#include "kernel/machine/screen/console.h"

namespace barecount {

struct PagedText {
  std::string_view answers;  // They come first, and stay longer. A page breaks at a blank line where it can.
  std::string_view table;
  std::string_view summary;  // It stays on every page of text.
};

class Pager {
 public:
  Pager(Console& console, PagedText text, std::string_view records, uint64_t run);

  // The lines that a page has above `summary`.
  static size_t page_rows(const Console& console, std::string_view summary);

  // The calls of show_next() that show everything once.
  unsigned pages() const { return steps_; }
  void show_next();
  // The first page, to stay.
  void show_last();

 private:
  std::string_view take_page(PagedText& rest) const;
  unsigned count_pages(PagedText text) const;
  void show_text(unsigned page, std::string_view status);
  void show_code();

  Console& console_;
  PagedText text_;
  CodePages codes_;
  size_t page_rows_;
  unsigned answer_pages_, text_pages_, text_steps_, steps_, step_ = 0, codes_shown_ = 0;
};

}  // namespace barecount
