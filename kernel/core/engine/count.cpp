#include "kernel/core/engine/count.h"

#include <algorithm>

namespace barecount {

std::string_view verdict_name(Verdict verdict) {
  switch (verdict) {
    case Verdict::Exact: return "exact";
    case Verdict::Offset: return "offset";
    case Verdict::Repeatable: return "repeatable";
    case Verdict::Varies: return "varies";
    case Verdict::Unsupported: return "unsupported";
    case Verdict::Failed: break;
  }
  return "failed";
}

Verdict judge(std::span<const int64_t> samples, std::optional<int64_t> expected) {
  if (samples.empty()) return Verdict::Failed;
  const auto [least, most] = std::minmax_element(samples.begin(), samples.end());
  if (*least != *most) return Verdict::Varies;
  if (!expected) return Verdict::Repeatable;
  return *least == *expected ? Verdict::Exact : Verdict::Offset;
}

}  // namespace barecount
