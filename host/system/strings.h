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

// The value between two texts, or nothing where it is empty or missing.
inline std::string wrap_if_nonempty(std::string_view before, std::string_view value,
                                    std::string_view after = "") {
  return value.empty() ? "" : as_string(before, value, after);
}
template <class T>
std::string wrap_if_nonempty(std::string_view before, const std::optional<T>& value) {
  return value ? as_string(before, *value) : "";
}

}  // namespace barecount
