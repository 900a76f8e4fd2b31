#include <fmt/core.h>

#include "host/commands/commands.h"
#include "host/compare/changes.h"
#include "host/compare/load.h"
#include "host/compare/page.h"
#include "host/compare/text_report.h"
#include "host/system/terminal.h"

namespace barecount {

int compare_command(const CommandLine& options) {
  std::vector<Path> sources{options.operands.begin(), options.operands.end()};
  if (options.baseline) {
    std::erase_if(sources, [&](const Path& source) { return is_same_file(source, *options.baseline); });
    sources.insert(sources.begin(), *options.baseline);
  }
  Sources reader{sources};
  check_outputs(options, reader.files());
  std::optional<OutputFile> records, page;
  if (options.report.output) records.emplace(*options.report.output);
  if (options.report.document.html) page.emplace(*options.report.document.html, "--html");

  compare::LoadedResults results;
  for (const Path& source : sources) {
    compare::Loader loader{source == "-" ? "standard input" : source, results};
    reader.read_next(loader);
    loader.finish();
  }
  for (const std::string& problem : results.problems) tell(problem);
  for (const std::string& run : compare::runs_without_counts(results)) tell(run);
  compare::CompareOptions asked = options.comparing;
  asked.has_baseline = options.baseline.has_value();
  const compare::Joined joined = compare::join(results, asked);
  if (joined.columns.size() == 1 && sources.size() == 1) {
    throw InputError{
        fmt::format("{} holds one machine's counts: name a second file to compare with, or give --expected",
                    results.files[0])};
  }

  if (records) compare::write_records(joined, [&](std::string_view text) { records->write(text); });
  if (page) page->write(compare::page_of(joined));
  if (records) records->commit();
  if (page) page->commit();
  const bool output_is_taken =
      (records && records->is_standard_output()) || (page && page->is_standard_output());
  compare::write_text(joined, [&](std::string_view text) {
    write_all(output_is_taken ? STDERR_FILENO : STDOUT_FILENO, text, "the table");
  });
  return results.problems.empty() && (!asked.max_change || compare::changes_in(joined).passes()) ? 0 : 1;
}

}  // namespace barecount
