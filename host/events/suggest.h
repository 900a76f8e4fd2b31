// What to tell a user whose event no CPU has.
#pragma once

#include <string>
#include <string_view>

#include "host/events/event_data.h"

namespace barecount {

// One line, with the closest names.
std::string unknown_event_message(std::string_view name, const EventData& data);

}  // namespace barecount
