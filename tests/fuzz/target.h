// A parser with its invariants. libFuzzer and the RapidCheck properties drive the same bodies.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/errors.h"
#include "host/system/files.h"
#include "kernel/core/base/text.h"

namespace barecount::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  // Whether the parser accepted `input`. Throws std::logic_error where an invariant is broken.
  bool (*check)(std::string_view input);
  // Sound inputs, which the parser must accept.
  Inputs (*seeds)();
  int cases = 300;  // That the property tries.
};

// By name: the stem of the path that was registered.
std::map<std::string, Target>& targets();

struct Registration {
  Registration(const char* file, Target target) { targets()[Path{file}.stem()] = target; }
};

[[noreturn]] void break_invariant(const char* file, int line, const char* condition);

#define REQUIRE(...) \
  ((__VA_ARGS__) ? void() : barecount::fuzz::break_invariant(__FILE__, __LINE__, #__VA_ARGS__))

struct StringSink final : Sink {
  void write(std::string_view more) override { text += more; }
  std::string text;
};

template <class T>
std::string printed(const T& value) {
  StringSink sink;
  put(sink, value);
  return sink.text;
}

// Whether the bytes of `part` are among those of `whole`, by address.
template <class Part, class Whole>
bool lies_within(const Part& part, const Whole& whole) {
  const auto offset = reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(whole.data());
  return part.empty() || (offset <= whole.size() && part.size() <= whole.size() - offset);
}

// False if `parse` throws an InputError, which must give a reason. Any other exception is a fault.
bool is_accepted(const std::function<void()>& parse);

Inputs contents_of_files_in(const Path& folder);

// For parsers that take a path. The next call replaces the file.
Path file_with(std::string_view bytes);

std::string with_crlf(std::string_view text);

// Seeds of binary formats are built from little-endian fields.
template <class... Fields>
std::string packed(Fields... fields) {
  return (std::string{reinterpret_cast<const char*>(&fields), sizeof fields} + ...);
}

}  // namespace barecount::fuzz
