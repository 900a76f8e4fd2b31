// Words in a plan line: bare, or in double quotes with \" \\ and \xNN.
#pragma once

#include <string_view>

#include "kernel/core/base/result.h"

namespace barecount {

// Moves the first word of `text` to `word`, unquoted, and returns its length. Leaves `text` trimmed.
Result<size_t> take_word(std::string_view& text, Sink& word);

// Writes `word` so that take_word gives it back.
void put_word(Sink& sink, std::string_view word);

// The line up to a # that starts a word outside quotes.
std::string_view without_comment(std::string_view line);

}  // namespace barecount
