// The comparison for a terminal, and as `difference` records.
#pragma once

#include <functional>

#include "host/compare/join.h"

namespace barecount::compare {

// Gets the output in large pieces, each of whole lines.
using Write = std::function<void(std::string_view)>;

void write_text(const Joined& joined, const Write& write);
void write_records(const Joined& joined, const Write& write);

struct BufferedLines {
  const Write& write;
  std::string text = {};

  void add(std::string_view line) {
    constexpr size_t kPieceBytes = 64 << 10;
    if ((text.append(line) += '\n').size() >= kPieceBytes) flush();
  }
  void flush() { write(std::exchange(text, {})); }
};

}  // namespace barecount::compare
