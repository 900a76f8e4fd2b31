// The fault screen: what the kernel says when it cannot go on.
#pragma once

#include <cstdint>
#include <string_view>

namespace barecount {

class Ending;
class Outputs;

void send_faults_to(Outputs& outputs, Ending& ending);
[[noreturn]] void stop(std::string_view reason);

}  // namespace barecount
