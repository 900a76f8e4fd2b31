// A plan as Notepad or TextEdit saves it.
#pragma once

#include <span>

#include "kernel/core/base/result.h"

namespace barecount {

// Turns UTF-16 into UTF-8, and curly quotes, long dashes and hard spaces into what was typed, all in place.
Result<std::string_view> plain_plan_text(std::span<char> file);

}  // namespace barecount
