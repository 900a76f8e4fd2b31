// After the run: the table a page at a time, and the QR codes beside it or after it, round and round.
#pragma once

#include "kernel/machine/screen/code_pages.h"
#include "kernel/machine/screen/console.h"

namespace barecount {

class Pager {
 public:
  // `summary` stays on every page of text.
  Pager(Console& console, std::string_view table, std::string_view summary, std::string_view records,
        uint64_t run);

  // The calls of show_next() that show everything once.
  unsigned pages() const { return steps_; }
  void show_next();
  // The first page, to stay.
  void show_last();

 private:
  void show_text(unsigned page, std::string_view status);
  void show_code();

  Console& console_;
  std::string_view table_, summary_;
  CodePages codes_;
  size_t page_rows_;
  unsigned text_pages_, steps_, step_ = 0, codes_shown_ = 0;
};

}  // namespace barecount
