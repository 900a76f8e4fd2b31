#include "kernel/machine/memory/frames.h"

#include <algorithm>

namespace barecount {

Frames::Zone::Zone(std::span<const Range> its_ranges) : ranges(its_ranges) {
  for (const Range& range : ranges) free_bytes += range.size();
}

Range Frames::Zone::unused_part(size_t index) const {
  return {std::max(ranges[index].begin, unused.begin), std::min(ranges[index].end, unused.end)};
}

Range Frames::Zone::take_lowest(uint64_t most) {
  while (lowest_range < ranges.size() && unused_part(lowest_range).empty()) ++lowest_range;
  if (lowest_range == ranges.size()) return {};
  Range taken = unused_part(lowest_range);
  taken.end = taken.begin + std::min(most, taken.size());
  unused.begin = taken.end;
  free_bytes -= taken.size();
  return taken;
}

std::optional<uint64_t> Frames::Zone::take_highest(uint64_t bytes, uint64_t alignment) {
  uint64_t passed_over = 0;
  for (size_t index = ranges.size(); index-- > lowest_range;) {
    const Range part = unused_part(index);
    if (part.empty()) continue;
    if (part.size() >= bytes && round_down(part.end - bytes, alignment) >= part.begin) {
      unused.end = round_down(part.end - bytes, alignment);
      free_bytes -= passed_over + part.end - unused.end;
      return unused.end;
    }
    passed_over += part.size();
  }
  return std::nullopt;
}

Frames::Frames(std::span<const Range> ranges, uintptr_t window) : local_(ranges), window_(window) {}

MemoryMap Frames::unused() const {
  MemoryMap map;
  for (const Zone& zone : {local_, remote_}) {
    for (size_t index = 0; index < zone.ranges.size(); ++index) map.add(zone.unused_part(index));
  }
  return map;
}

Frames Frames::divided(std::span<const Range> local, std::span<const Range> remote) const {
  Frames frames{local, window_};
  frames.remote_ = Zone{remote};
  return frames;
}

Range Frames::take_some(uint64_t most) {
  if (freed_pages_.empty()) {
    const Range taken = local_.take_lowest(most);
    return taken.empty() ? remote_.take_lowest(most) : taken;
  }
  const Range taken{freed_pages_.end - std::min(most, freed_pages_.size()), freed_pages_.end};
  freed_pages_.end = taken.begin;
  if (freed_pages_.empty()) freed_pages_ = *at<Range>(taken.begin);
  freed_bytes_ -= taken.size();
  return taken;
}

std::optional<uint64_t> Frames::take_zeroed_page() {
  const Range page = take_some(kPageBytes);
  if (page.empty()) return std::nullopt;
  __builtin_memset(at(page.begin), 0, kPageBytes);
  return page.begin;
}

std::optional<uint64_t> Frames::take_block(uint64_t bytes) {
  const std::optional<uint64_t> block = local_.take_highest(bytes, kPageBytes);
  return block ? block : remote_.take_highest(bytes, kPageBytes);
}

// A node can lack a large page while it has small ones, and the two sizes would then differ in distance too.
std::optional<uint64_t> Frames::take_large_page(uint64_t bytes) { return local_.take_highest(bytes, bytes); }

void Frames::give_back(Range pages) {
  freed_bytes_ += pages.size();
  if (!freed_pages_.empty() && freed_pages_.end == pages.begin) {
    freed_pages_.end = pages.end;
    return;
  }
  *at<Range>(pages.begin) = freed_pages_;
  freed_pages_ = pages;
}

}  // namespace barecount
