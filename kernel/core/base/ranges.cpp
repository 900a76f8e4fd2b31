#include "kernel/core/base/ranges.h"

#include <algorithm>

namespace barecount {

void MemoryMap::add(Range range) {
  if (range.begin >= page_floor(range.end)) return;  // Rounding up in the last page would wrap round to 0.
  range = {page_ceiling(range.begin), page_floor(range.end)};
  if (range.empty()) return;
  for (size_t index = ranges_.size(); index-- > 0;) {
    const Range other = ranges_[index];
    if (other.end < range.begin || other.begin > range.end) continue;
    range = {std::min(range.begin, other.begin), std::max(range.end, other.end)};
    ranges_.erase(&ranges_[index]);
  }
  insert(range);
}

void MemoryMap::remove(Range range) {
  if (range.empty()) return;
  range = {page_floor(range.begin),
           range.end > UINT64_MAX - kPageBytes ? UINT64_MAX : page_ceiling(range.end)};
  const auto overlaps = [&](const Range& other) {
    return other.begin < range.end && other.end > range.begin;
  };
  for (Range* found = nullptr; (found = std::ranges::find_if(ranges_, overlaps)) != ranges_.end();) {
    const Range other = *found;
    ranges_.erase(found);
    insert({other.begin, range.begin});
    insert({range.end, other.end});
  }
}

void MemoryMap::insert(Range range) {
  if (range.empty()) return;
  if (ranges_.full()) {
    Range* const smallest = std::ranges::min_element(ranges_, {}, &Range::size);
    if (smallest->size() >= range.size()) return;
    ranges_.erase(smallest);
  }
  ranges_.push_back(range);
  std::ranges::sort(ranges_, {}, &Range::begin);
}

}  // namespace barecount
