#include <algorithm>

#include "host/events/expand.h"
#include "host/linux/request.h"
#include "host/selection/selection.h"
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
  const std::vector<std::string> items = split_event_lists(lists);
  if (items.empty()) return {under_linux::kDefaultSoftwareEvents};  // An empty -e is refused later.
  std::vector<std::string> software, rest;
  for (const std::string& item : items) {
    std::vector<std::string>& kind = is_software(item) ? software : rest;
    if (std::ranges::count(kind, item) == 0) kind.push_back(item);
  }
  lists = rest;
  return {joined(software, ","), rest.empty()};
}

}  // namespace barecount
