#include "kernel/machine/platform/boot_parameters.h"

namespace barecount {

void BootOptions::add(std::string_view command_line) {
  constexpr std::string_view kSuite = "suite=";
  while (!command_line.empty()) {
    if (command_line.starts_with(kSuite)) return put(suite, command_line.substr(kSuite.size()));
    const std::string_view word = take_until(command_line, " \n");
    quiet |= word == "quiet";
    nosave |= word == "nosave";
    onecore |= word == "onecore";
    readonly |= word == "readonly";
    staged |= word == "staged";
    svga |= word == "svga";
  }
}

}  // namespace barecount
