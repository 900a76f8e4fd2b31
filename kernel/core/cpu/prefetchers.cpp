#include "kernel/core/cpu/prefetchers.h"

#include <algorithm>

#include "kernel/core/base/text.h"

namespace barecount {

std::optional<PrefetchSetting> PrefetchSetting::parse(std::string_view text) {
  const auto is_state = [](std::string_view word) {
    return equal_ignoring_case(word, "on") || equal_ignoring_case(word, "off");
  };
  if (is_state(text)) return all(equal_ignoring_case(text, "on"));
  PrefetchSetting setting;
  do {
    std::string_view state = take_until(text, "+");
    const std::string_view name = take_until(state, ":");
    const auto* const found =
        std::find_if(kPrefetcherNames.begin(), kPrefetcherNames.end(),
                     [&](std::string_view known) { return equal_ignoring_case(known, name); });
    if (found == kPrefetcherNames.end() || !is_state(state)) return std::nullopt;
    const auto prefetcher = static_cast<Prefetcher>(found - kPrefetcherNames.begin());
    setting.named.set(prefetcher);
    setting.off.set(prefetcher, equal_ignoring_case(state, "off"));
  } while (!text.empty());
  return setting;
}

}  // namespace barecount
