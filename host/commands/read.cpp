#include <fmt/core.h>

#include "host/commands/commands.h"
#include "host/system/signals.h"

namespace barecount {

int read_command(const CommandLine& options) {
  Sources sources{{options.operands.begin(), options.operands.end()}, options.reading};
  check_outputs(options, sources.files());
  ReportOptions reporting = options.report;
  reporting.is_live = sources.is_live();
  Report report{reporting};
  std::vector<std::string> unreadable;
  try {
    unreadable = sources.read_all(report);
  } catch (const Interrupted& interruption) {
    report.finish_early(interruption);
    throw;
  }
  for (const std::string& run : report.unfinished_runs()) {
    report.add_problem(fmt::format("run {} has no end record: the run or its log was cut short", run));
  }
  for (const std::string& reason : unreadable) report.add_problem(reason);
  const int status = report.finish();
  return unreadable.empty() ? status : 2;
}

}  // namespace barecount
