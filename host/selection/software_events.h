// The events that Linux itself counts, and that the image therefore calls unsupported.
#pragma once

#include <string>
#include <vector>

namespace barecount {

struct SoftwareEvents {
  std::string list;    // Between commas, as the user spelled them.
  bool alone = false;  // No other event was named.
};

// Removes them from the values of -e. With no -e at all, gives the usual ones.
SoftwareEvents take_software_events(std::vector<std::string>& lists);

}  // namespace barecount
