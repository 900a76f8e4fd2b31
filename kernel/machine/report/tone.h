// Colours in the text for people, as ECMA-48 sequences: a terminal and the kernel's own screen both read
// them.
#pragma once

#include "kernel/core/base/text.h"

namespace barecount {

enum class Tone : uint8_t { Plain = 0, Strong = 1, Bar = 7, Bad = 31, Good = 32, Doubt = 33, Note = 36 };

inline void put(Sink& sink, Tone tone) { print(sink, "\x1B[", static_cast<unsigned>(tone), 'm'); }

}  // namespace barecount
