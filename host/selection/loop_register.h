// --loop counts its turns in R15.
#pragma once

#include <string_view>

namespace barecount {

// Whether this x86-64 code, read from first to last, changes R15 and does not put it back.
bool spoils_r15(std::string_view code);

}  // namespace barecount
