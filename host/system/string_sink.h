// Lets the kernel's writers fill a std::string.
#pragma once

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

}  // namespace barecount
