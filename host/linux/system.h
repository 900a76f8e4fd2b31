// Small helpers over Linux's files and calls.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "host/errors.h"
#include "host/system/descriptor.h"
#include "host/system/strings.h"
#include "kernel/core/base/result.h"

namespace barecount::under_linux {

template <class T>
T checked(const Result<T>& result) {
  if (!result.ok()) throw RunError{std::string{result.reason()}};
  return result.value();
}

// Throws a RunError with errno's text if `result` is negative.
void check_call(long result, std::string_view action);

struct Pipe {
  Pipe();
  Descriptor reader, writer;
};

// False if /proc is missing, or was mounted for another PID namespace.
bool proc_has_our_ids();

// Empty if the file cannot be read.
std::string file_text(const std::string& path);
std::string file_line(const std::string& path);

// Removes and returns the next word between blanks.
std::string_view next_word(std::string_view& text);
// The number after the first `label`, as in "label  :  12".
std::optional<uint64_t> number_after(std::string_view text, std::string_view label);

}  // namespace barecount::under_linux
