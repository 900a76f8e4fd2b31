// UEFI's strings: 16 bits a letter, and a NUL at the end.
#pragma once

#include <span>

#include "kernel/core/base/text.h"

namespace barecount {

// As UTF-8, up to the NUL. A surrogate is taken as a letter, so to_ucs2 gives it back.
void put_ucs2(Sink& sink, std::span<const char16_t> letters);

// Keeps what fits, with the NUL.
void to_ucs2(std::string_view utf8, std::span<char16_t> letters);

}  // namespace barecount
