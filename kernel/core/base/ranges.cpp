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
    erase(index);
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
  for (;;) {
    const Range* const found = std::find_if(ranges_.begin(), ranges_.end(), overlaps);
    if (found == ranges_.end()) return;
    const Range other = *found;
    erase(static_cast<size_t>(found - ranges_.begin()));
    insert({other.begin, range.begin});
    insert({range.end, other.end});
  }
}

void MemoryMap::insert(Range range) {
  if (range.empty()) return;
  if (ranges_.full()) {
    const Range* const smallest = std::min_element(
        ranges_.begin(), ranges_.end(), [](const Range& a, const Range& b) { return a.size() < b.size(); });
    if (smallest->size() >= range.size()) return;
    erase(static_cast<size_t>(smallest - ranges_.begin()));
  }
  ranges_.push_back(range);
  for (size_t at = ranges_.size() - 1; at > 0 && ranges_[at - 1].begin > range.begin; --at) {
    std::swap(ranges_[at - 1], ranges_[at]);
  }
}

void MemoryMap::erase(size_t index) {
  std::copy(ranges_.begin() + index + 1, ranges_.end(), ranges_.begin() + index);
  ranges_.pop_back();
}

}  // namespace barecount
