// What kernel/core/base/text.h cannot offer, since it has no std::string.
#pragma once

#include <algorithm>
#include <string>

#include "kernel/core/base/text.h"

namespace barecount {

struct StringSink final : Sink {
  void write(std::string_view more) override { text += more; }
  std::string text;
};

template <class... Parts>
std::string as_string(const Parts&... parts) {
  StringSink sink;
  print(sink, parts...);
  return sink.text;
}

inline std::string lower_case(std::string_view text) {
  std::string lower{text};
  std::ranges::transform(lower, lower.begin(), to_lower);
  return lower;
}

}  // namespace barecount
