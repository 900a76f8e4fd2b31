// Bytes from a user's program, as text that a record can hold.
#pragma once

#include "kernel/core/base/text.h"

namespace barecount {

// Writes each byte that is no part of a UTF-8 letter as \xNN, and so at most four bytes for one.
void put_as_utf8(Sink& sink, std::string_view bytes);

}  // namespace barecount
