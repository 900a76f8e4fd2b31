#include "host/system/invocation.h"

#include <array>
#include <ctime>

#include "host/system/process.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"
#include "kernel/core/base/version.h"

namespace barecount {

Invocation Invocation::of(std::vector<std::string> words) {
  constexpr std::string_view kJoinedFlag = "--env=";
  words.insert(words.begin(), "barecount");
  for (size_t at = 1; at < words.size(); ++at) {
    std::string& word = words[at];
    const size_t equals = words[at - 1] == "--env"        ? word.find('=')
                          : word.starts_with(kJoinedFlag) ? word.find('=', kJoinedFlag.size())
                                                          : std::string::npos;
    if (equals != std::string::npos) word.replace(equals + 1, std::string::npos, "...");
  }
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%FT%TZ", gmtime_r(&now, &utc));
  return {kVersion, date.data(), shell_quoted(words)};
}

std::string Invocation::text() const {
  return joined({wrap_if_nonempty("barecount ", version), date, command}, " \u00B7 ");
}

}  // namespace barecount
