#include <fmt/core.h>

#include "host/commands/commands.h"
#include "host/compare/changes.h"
#include "host/compare/load.h"
#include "host/compare/page.h"
#include "host/compare/text_report.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

std::vector<Path> files_of(const Path& source) {
  std::error_code missing;
  return source != "-" && is_directory(source, missing) ? sources_in_folder(source) : std::vector{source};
}

// A folder is one source, as the stick that it came from is. The QR codes of a run may be in several files,
// and belong to the one that completes them.
void load_sources(const std::vector<Path>& sources, compare::LoadedResults& results) {
  QrPages codes;
  for (const Path& source : sources) {
    compare::Loader loader{source == "-" ? "standard input" : source, results};
    for (const Path& file : files_of(source)) read_source(file, {}, loader, codes);
    codes.take_whole_runs().read(loader);
    if (&source == &sources.back()) codes.read(loader);
    loader.finish();
  }
}

}  // namespace

int compare_command(const CommandLine& options) {
  std::vector<Path> sources{options.operands.begin(), options.operands.end()}, files;
  if (options.baseline) {
    std::erase_if(sources, [&](const Path& source) { return is_same_file(source, *options.baseline); });
    sources.insert(sources.begin(), *options.baseline);
  }
  for (const Path& source : sources) std::ranges::move(files_of(source), std::back_inserter(files));
  check_outputs(options, files);
  std::optional<OutputFile> records, page;
  if (options.report.output) records.emplace(*options.report.output);
  if (options.report.html) page.emplace(*options.report.html, "--html");

  compare::LoadedResults results;
  load_sources(sources, results);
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
