#include <fmt/core.h>

#include "host/commands/commands.h"
#include "host/read/slots.h"

namespace barecount {

void check_outputs(const CommandLine& options, std::vector<Path> inputs, bool sets_results_aside) {
  if (const auto& cpu = options.machine.cpu)
    inputs.insert(inputs.end(), {*cpu, cpu->substr(0, cpu->find(','))});  // Options may follow a dump.
  const auto outputs = options.report.files();
  for (const auto& [flag, output] : outputs) {
    for (const auto& [other_flag, other] : outputs) {
      if (output && other && &output < &other && is_same_file(*output, *other))
        throw InputError{fmt::format("{} and {} name the same file: give each its own", flag, other_flag)};
    }
    if (!output || *output == "-") continue;
    const char* victim =
        !sets_results_aside && holds_saved_results(*output) ? "an image with saved results" : nullptr;
    for (const Path& input : inputs) {
      if (std::error_code missing; equivalent(*output, input, missing)) victim = "an input";
    }
    if (victim)
      throw InputError{
          fmt::format("{} {} would overwrite {}: choose another name", flag, output->string(), victim)};
  }
}

}  // namespace barecount
