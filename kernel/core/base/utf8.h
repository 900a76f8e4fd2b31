// UTF-8, letter by letter. RFC 3629.
#pragma once

#include "kernel/core/base/text.h"

namespace barecount {

// 0 unless `bytes`, which is not empty, starts with a whole letter.
size_t utf8_letter_size(std::string_view bytes);

void put_code_point(Sink& sink, uint32_t letter);

// Writes each byte that is no part of a UTF-8 letter as \xNN, and so at most four bytes for one.
void put_as_utf8(Sink& sink, std::string_view bytes);

}  // namespace barecount
