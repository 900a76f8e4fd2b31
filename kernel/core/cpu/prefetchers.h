// The hardware prefetchers that a plan can turn on and off.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace barecount {

enum class Prefetcher : uint8_t { L1dNextLine, L1dStride, L1dRegion, L2Stream, L2Adjacent, L2UpDown };
inline constexpr std::array<std::string_view, 6> kPrefetcherNames{
    "l1d-next-line", "l1d-stride", "l1d-region", "l2-stream", "l2-adjacent", "l2-up-down"};

struct PrefetchSetting {
  // A bit for each Prefetcher. The CPU must have a control for each that is named. With no names, every one
  // that it has is set.
  unsigned named = 0, off = 0;

  static constexpr PrefetchSetting all(bool on) { return {0, on ? 0 : ~0U}; }
  bool operator==(const PrefetchSetting&) const = default;
};

}  // namespace barecount
