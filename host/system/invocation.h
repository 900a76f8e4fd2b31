// Which barecount ran, when, and with what command line. Results and pages carry it.
#pragma once

#include <string>
#include <vector>

namespace barecount {

struct Invocation {
  // Of this process, now. `words` follow the command's name. The values of --env are left out.
  static Invocation of(std::vector<std::string> words);
  // What is known of the three, as one line.
  std::string text() const;

  std::string version, date, command;
};

}  // namespace barecount
