#include <fmt/core.h>

#include <csignal>

#include "host/commands/commands.h"
#include "host/system/signals.h"
#include "host/system/terminal.h"

namespace barecount {

int read_command(const CommandLine& options) {
  // Each folder is opened, and a missing source refused, before anything is printed.
  std::vector<Path> files, paths;
  bool is_live = false;
  for (const std::string& source : options.operands) {
    std::error_code missing;
    const bool is_folder = source != "-" && is_directory(Path{source}, missing);
    for (const Path& file : is_folder ? sources_in_folder(source) : std::vector<Path>{source}) {
      const Path& path = paths.emplace_back(file == "-" ? "/dev/stdin" : file);
      if (!is_other(path, missing)) open_input(path);
      is_live = is_live || (is_other(path, missing) && !is_block_file(path, missing));
      files.push_back(file);
    }
  }
  check_outputs(options, paths);
  ReportOptions reporting = options.report;
  reporting.is_live = is_live;
  Report report{reporting};
  QrPages codes;
  std::set<SourceKind> found;
  std::vector<std::string> unreadable;
  for (const Path& file : files) {
    try {
      found.insert(read_source(file, options.reading, report, codes));
    } catch (const InputError& error) {
      unreadable.emplace_back(error.what());
    } catch (const Interrupted& interruption) {
      if (interruption.signal != SIGPIPE) report.finish();
      throw;
    }
  }
  found.erase(SourceKind::FreeSlot);
  if (found.empty()) {
    if (!unreadable.empty()) throw InputError{unreadable.front()};
    throw InputError{options.operands.front() +
                     " holds no results yet: boot it first, and wait for \"Saved\""};
  }
  codes.read(report);
  for (const std::string& run : report.unfinished_runs()) {
    report.add_problem(fmt::format("run {} has no end record: the run or its log was cut short", run));
  }
  for (const std::string& reason : unreadable) report.add_problem(reason);
  const int status = report.finish();
  if (options.reading.benchmark && !found.contains(SourceKind::Import))
    tell("--benchmark names imports only: barecount's own results keep their names");
  return unreadable.empty() ? status : 2;
}

}  // namespace barecount
