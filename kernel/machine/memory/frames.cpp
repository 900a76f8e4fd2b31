#include "kernel/machine/memory/frames.h"

#include <algorithm>

namespace barecount {

Frames::Frames(std::span<const Range> ranges, uintptr_t window) : ranges_(ranges), window_(window) {
  for (const Range& range : ranges) free_bytes_ += range.size();
}

Range Frames::unused_part(size_t index) const {
  return {std::max(ranges_[index].begin, unused_.begin), std::min(ranges_[index].end, unused_.end)};
}

Range Frames::take_some(uint64_t most) {
  Range taken;
  if (!freed_pages_.empty()) {
    taken = {freed_pages_.end - std::min(most, freed_pages_.size()), freed_pages_.end};
    freed_pages_.end = taken.begin;
    if (freed_pages_.empty()) freed_pages_ = *at<Range>(taken.begin);
  } else {
    while (lowest_range_ < ranges_.size() && unused_part(lowest_range_).empty()) ++lowest_range_;
    if (lowest_range_ == ranges_.size()) return {};
    taken = unused_part(lowest_range_);
    taken.end = taken.begin + std::min(most, taken.size());
    unused_.begin = taken.end;
  }
  free_bytes_ -= taken.size();
  return taken;
}

std::optional<uint64_t> Frames::take_zeroed_page() {
  const Range page = take_some(kPageBytes);
  if (page.empty()) return std::nullopt;
  __builtin_memset(at(page.begin), 0, kPageBytes);
  return page.begin;
}

std::optional<uint64_t> Frames::take_block(uint64_t bytes, uint64_t alignment) {
  uint64_t passed_over = 0;
  for (size_t index = ranges_.size(); index-- > lowest_range_;) {
    const Range part = unused_part(index);
    if (part.empty()) continue;
    if (part.size() >= bytes && round_down(part.end - bytes, alignment) >= part.begin) {
      unused_.end = round_down(part.end - bytes, alignment);
      free_bytes_ -= passed_over + part.end - unused_.end;
      return unused_.end;
    }
    passed_over += part.size();
  }
  return std::nullopt;
}

void Frames::give_back(Range pages) {
  free_bytes_ += pages.size();
  if (!freed_pages_.empty() && freed_pages_.end == pages.begin) {
    freed_pages_.end = pages.end;
    return;
  }
  *at<Range>(pages.begin) = freed_pages_;
  freed_pages_ = pages;
}

}  // namespace barecount
