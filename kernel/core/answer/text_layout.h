// Answers as lines of text, cut to fit a terminal or the image's screen.
#pragma once

#include "kernel/core/answer/answer.h"

namespace barecount {

struct TextSize {
  size_t columns;
  size_t lines;            // For each question. A blank line before each answer counts.
  std::string_view where;  // Of what does not fit, as in "and 9 more: see --rows".
};

class LineSink {
 public:
  // It has no line end, and may hold the user's text. The grade is that of what follows `plain_letters`.
  virtual void line(std::string_view text, Grade grade, size_t plain_letters) = 0;

 protected:
  ~LineSink() = default;
};

// Nothing if the run had no study.
void lay_out_answers(const Findings& findings, TextSize size, LineSink& out);

}  // namespace barecount
