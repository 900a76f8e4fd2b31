#include <fmt/core.h>

#include "host/commands/commands.h"
#include "host/selection/catalog.h"
#include "host/system/terminal.h"
#include "kernel/core/program/elf.h"

namespace barecount {

int export_command(const CommandLine& options) {
  const Path folder = options.report.output.value_or("");
  std::vector<Path> programs;
  for (const std::string& name : options.operands) {
    const std::optional<Path> program = find_benchmark(name);
    if (!program) {
      throw InputError{
          fmt::format("'{}' is {}: see `barecount list benchmarks`", name,
                      find_suite(name) ? "a suite, not a benchmark" : "not a bundled benchmark")};
    }
    // The user may have a program of their own under that name.
    const Path target = folder / program->filename();
    if (std::error_code missing;
        exists(symlink_status(target, missing)) &&
        (!is_regular_file(target, missing) || file_size(target) != file_size(*program) ||
         read_file(target, kMaxProgramBytes) != read_file(*program, kMaxProgramBytes))) {
      throw InputError{fmt::format("{} exists, and is another file: remove it, or choose another folder",
                                   target.string())};
    }
    programs.push_back(*program);
  }
  std::error_code error;
  create_directories(folder, error);
  if (error) throw InputError{fmt::format("cannot write in '{}': {}", folder.string(), error.message())};
  for (const Path& program : programs) {
    const Path target = folder / program.filename();
    if (!exists(target)) {
      OutputFile copy{target, "-o", 0755};
      copy.write(read_file(program, kMaxProgramBytes));
      copy.commit();
    }
    write_all(STDOUT_FILENO, escape_for_terminal(target.native()) + '\n', "standard output");
  }
  return 0;
}

}  // namespace barecount
