#include <fmt/core.h>

#include "host/commands/commands.h"
#include "host/image/disk.h"
#include "host/stick/slots.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

// Moves stick.img to stick.saved-1.img, or the first such name that is free.
void set_aside(const Path& image) {
  Path kept = image;
  for (unsigned number = 1; exists(symlink_status(kept)); ++number)
    kept.replace_filename(
        fmt::format("{}.saved-{}{}", image.stem().string(), number, image.extension().string()));
  rename(image, kept);
  tell(fmt::format("the old image holds saved results, and is now {}", kept.string()));
}

}  // namespace

int image_command(const CommandLine& options) {
  const Path output = options.report.output.value_or("");
  const Jobs jobs = resolve(options.selection);
  check_outputs(options, jobs.inputs, true);
  std::error_code missing;
  if (output == "-" || !output.has_filename() || (exists(output, missing) && !is_regular_file(output))) {
    throw InputError{fmt::format(
        "'{}' is not a regular file: write the image to one, then copy that to the stick", output.string())};
  }
  OutputFile image{output};
  const bool has_results = holds_saved_results(output);
  if (has_results && !image.keeps_old_file())
    throw InputError{output.string() + " holds saved results, and cannot be renamed: choose another name"};
  for (const std::string& note : jobs.notes) tell(note);

  const TemporaryFolder work;
  const Descriptor built = open_input(build_disk(stick_contents_for(jobs), work));
  for (std::string bytes; !(bytes = read_some(built, "the new image")).empty();) image.write(bytes);
  if (has_results) set_aside(canonical(output));
  image.commit();
  return 0;
}

}  // namespace barecount
