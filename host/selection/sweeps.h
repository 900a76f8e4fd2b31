// --param with several values: one job for each.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace barecount {

inline constexpr size_t kMaxSweepPoints = 1000;

// One value for each of some parameters.
struct SweepPoint {
  std::string parameters = {};  // As in a plan's `param` line.
  std::string swept = {};       // Those of them that have several values.
};

class ParameterLists {
 public:
  // Each text is as in "lines=100,200 seconds=2". A name that comes again adds to its list. Throws InputError.
  explicit ParameterLists(const std::vector<std::string>& texts);

  // In lower case.
  std::vector<std::string> names() const;
  // Every combination of the values of those of `wanted` that were given. At least one.
  std::vector<SweepPoint> points(const std::vector<std::string>& wanted) const;

 private:
  std::map<std::string, std::vector<uint64_t>> values_;
};

}  // namespace barecount
