// The hardware prefetchers that a plan can turn on and off.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace barecount {

enum class Prefetcher : uint8_t { L1dNextLine, L1dStride, L1dRegion, L2Stream, L2Adjacent, L2UpDown };
inline constexpr std::array<std::string_view, 6> kPrefetcherNames{
    "l1d-next-line", "l1d-stride", "l1d-region", "l2-stream", "l2-adjacent", "l2-up-down"};

struct PrefetcherSet {
  uint8_t bits = 0;

  constexpr bool has(Prefetcher prefetcher) const { return (bits & bit_of(prefetcher)) != 0; }
  constexpr void set(Prefetcher prefetcher, bool is_member = true) {
    bits = static_cast<uint8_t>(is_member ? bits | bit_of(prefetcher) : bits & ~bit_of(prefetcher));
  }
  bool operator==(const PrefetcherSet&) const = default;

 private:
  static constexpr unsigned bit_of(Prefetcher prefetcher) { return 1U << static_cast<unsigned>(prefetcher); }
};

struct PrefetchSetting {
  // The CPU must have a control for each that is named. With no names, every one that it has is set.
  PrefetcherSet named, off;

  static constexpr PrefetchSetting all(bool on) { return {{}, {on ? uint8_t{0} : uint8_t{0xFF}}}; }
  // As a plan spells it: on, off, or NAME:on and NAME:off joined by +.
  static std::optional<PrefetchSetting> parse(std::string_view text);
  bool operator==(const PrefetchSetting&) const = default;
};

}  // namespace barecount
