#include "host/selection/software_events.h"

#include <algorithm>

#include "host/errors.h"
#include "host/linux/request.h"
#include "host/system/terminal.h"
#include "kernel/core/events/term.h"

namespace barecount {
namespace {

bool is_software(std::string_view item) {
  std::string_view modifier = item;
  if (!is_perf_software_name(take_until(modifier, ":"))) return false;
  if (modifier.empty() || equal_ignoring_case(modifier, "u")) return true;
  throw InputError{"'" + std::string{item} + "': a software event takes no modifier but :u"};
}

}  // namespace

SoftwareEvents take_software_events(std::vector<std::string>& lists) {
  if (lists.empty()) return {under_linux::kDefaultSoftwareEvents};
  std::vector<std::string> software, rest;
  for (const std::string& list : lists) {
    std::vector<std::string> others;
    bool has_software = false;
    for (std::string_view items = list; !(items = trim(items)).empty();) {
      const std::string item{items.starts_with('@') ? take_until(items, ",") : take_item(items)};
      if (!is_software(item)) {
        others.push_back(item);
        continue;
      }
      has_software = true;
      if (std::ranges::count(software, item) == 0) software.push_back(item);
    }
    const std::string left = has_software ? joined(others, ",") : list;
    if (!has_software || !left.empty()) rest.push_back(left);
  }
  lists = rest;
  return {joined(software, ","), rest.empty()};
}

}  // namespace barecount
