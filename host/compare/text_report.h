// The comparison for a terminal, and as `difference` records.
#pragma once

#include <functional>

#include "host/compare/join.h"

namespace barecount::compare {

// Gets the output in large pieces, each of whole lines.
using Write = std::function<void(std::string_view)>;

void write_text(const Joined& joined, const LoadedResults& results, const Write& write);
void write_records(const Joined& joined, const LoadedResults& results, const Write& write);

class BufferedLines {
 public:
  explicit BufferedLines(const Write& write) : write_(write) {}

  void add(std::string_view line) {
    text_.append(line) += '\n';
    if (text_.size() >= kBytes) flush();
  }
  void flush() {
    write_(text_);
    text_.clear();
  }

 private:
  static constexpr size_t kBytes = 64 << 10;

  const Write& write_;
  std::string text_;
};

}  // namespace barecount::compare
