// The comparison as one HTML page, with no script and nothing to fetch.
#pragma once

#include "host/compare/join.h"

namespace barecount::compare {

std::string page_of(const Joined& joined, const LoadedResults& results);

}  // namespace barecount::compare
