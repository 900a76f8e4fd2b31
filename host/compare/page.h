// The comparison as one HTML page, with no script and nothing to fetch. Its figures are inline SVG.
#pragma once

#include "host/compare/explain.h"

namespace barecount::compare {

// A stacked bar of causes for each sample, or for a choice that keeps the median and the extremes.
std::string cause_bars(const Difference& difference);
// The samples of the baseline and of the compared source, on one axis.
std::string histogram(const Difference& difference);

std::string page_of(const Joined& joined);

}  // namespace barecount::compare
