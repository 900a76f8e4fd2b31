#include <fmt/core.h>

#include "host/commands/commands.h"
#include "host/stick/slots.h"

namespace barecount {

void refuse_to_overwrite(const Path& output, const std::vector<Path>& inputs, std::string_view flag) {
  for (const Path& input : inputs) {
    if (std::error_code missing; output != "-" && (output == input || equivalent(output, input, missing)))
      throw InputError{
          fmt::format("{} {} would overwrite an input: choose another name", flag, output.string())};
  }
}

void check_output(const std::optional<Path>& output, const std::vector<Path>& inputs, std::string_view flag) {
  if (!output) return;
  refuse_to_overwrite(*output, inputs, flag);
  if (holds_saved_results(*output)) {
    throw InputError{fmt::format("{} {} would overwrite an image with saved results: choose another name",
                                 flag, output->string())};
  }
}

}  // namespace barecount
