// The size of a program's pages, which a plugin cannot see.
#pragma once

#include "host/model/gdb.h"

namespace barecount::model {

inline constexpr unsigned kSmallestPageBits = 12;

// 12, 21 or 30: that of the lowest page in the stopped core's tables.
unsigned page_bits(Gdb& gdb);

}  // namespace barecount::model
