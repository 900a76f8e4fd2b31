#include <fmt/core.h>

#include "host/commands/commands.h"
#include "host/stick/slots.h"

namespace barecount {

void check_outputs(const CommandLine& options, std::vector<Path> inputs, bool sets_results_aside) {
  if (const auto& cpu = options.machine.cpu)
    inputs.insert(inputs.end(), {*cpu, cpu->substr(0, cpu->find(','))});  // Options may follow a dump.
  if (options.report.output && options.html && is_same_file(*options.report.output, *options.html))
    throw InputError{"-o and --html name the same file: give each its own"};
  for (const std::optional<Path>& other : {options.report.output, options.html}) {
    if (options.report.csv && other && is_same_file(*options.report.csv, *other))
      throw InputError{"--csv names the same file as another option: give each its own"};
  }
  for (const auto& [flag, output] :
       {std::pair{"-o", options.report.output}, {"--csv", options.report.csv}, {"--html", options.html}}) {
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
