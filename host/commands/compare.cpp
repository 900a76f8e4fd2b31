#include <fmt/core.h>

#include "host/commands/commands.h"
#include "host/compare/join/load.h"
#include "host/compare/views/views.h"
#include "host/render/outputs.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

// 10000000000, 10,000,000,000, 10.000.000.000 or 1e10. Nothing for 1.000, which may be one or a thousand.
std::optional<int64_t> whole_count(std::string_view text) {
  const size_t e = text.find_first_of("eE");
  const std::optional<import::Amount> point = import::parse_amount(text.substr(0, e), '.'),
                                      comma = import::parse_amount(text.substr(0, e), ',');
  if (point && comma && e == import::kNone && *point < *comma) return std::nullopt;
  std::optional<import::Amount> amount = point ? point : comma;
  std::optional<uint64_t> power = 0;
  if (e != import::kNone)
    power = parse_digits(text.substr(e + (text.substr(e + 1).starts_with('+') ? 2 : 1)), 10);
  if (!amount || !power || *power > 18) return std::nullopt;
  for (uint64_t done = 0; done < *power && *amount / import::kOne <= INT64_MAX; ++done) *amount *= 10;
  if (*amount % import::kOne != 0 || *amount / import::kOne > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(*amount / import::kOne);
}

}  // namespace

compare::ChangeLimit parse_change_limit(std::string_view flag, std::string_view text) {
  constexpr import::Amount kMostPercent = 1'000'000;
  const std::string_view digits = trim_end(trim(text), "% ");
  const std::optional<import::Amount> percent =
      import::parse_amount(as_string(digits.starts_with('.') ? "0" : "", digits), '.');
  if (!percent || *percent > kMostPercent * import::kOne || digits.find(',') != import::kNone) {
    throw InputError{fmt::format("{} takes a percentage from 0 to 1000000, such as 5 or 0.1, not {}", flag,
                                 import::excerpt(text))};
  }
  return {*percent, as_string(digits, '%')};
}

compare::Expectation parse_expectation(std::string_view text) {
  const size_t equals = text.rfind('=');
  const std::optional<int64_t> count = whole_count(trim(text.substr(equals + 1)));
  if (!count) {
    throw InputError{
        fmt::format("--expected takes a whole count, such as 10000000000 or branches=5000, not {}",
                    import::excerpt(text))};
  }
  return {std::string{equals == import::kNone ? "" : trim(text.substr(0, equals))}, *count};
}

int compare_command(const CommandLine& options) {
  const compare::CompareOptions& asked = options.comparing;
  if (!asked.has_gate() && (asked.allow_missing || options.report.document.tap))
    throw InputError{as_string(asked.allow_missing ? "--allow-missing" : "--tap",
                               " needs a gate: add --max-change or --max-increase")};
  std::vector<Path> sources{options.operands.begin(), options.operands.end()};
  if (options.baseline) {
    std::erase_if(sources, [&](const Path& source) { return is_same_file(source, *options.baseline); });
    sources.insert(sources.begin(), *options.baseline);
  }
  Sources reader{sources};
  check_outputs(options, reader.files());
  std::optional<OutputFile> records = open_output(options.report.output, "-o");
  render::Outputs outputs{"barecount comparison", options.report.document, takes_standard_output(records)};

  compare::LoadedResults results;
  results.has_baseline = options.baseline || (asked.expected.empty() &&
                                              (asked.has_gate() || (asked.by_name && sources.size() == 2)));
  for (const Path& source : sources) {
    compare::Loader loader{source == "-" ? "standard input" : source, results};
    reader.read_next(loader);
    loader.finish();
  }
  for (const std::string& problem : results.problems) tell(problem);
  const compare::Joined joined = compare::join(results, asked);
  if (joined.columns.size() == 1 && sources.size() == 1) {
    throw InputError{
        fmt::format("{} holds one machine's counts: name a second file to compare with, or give --expected",
                    results.files[0])};
  }

  if (records) {
    compare::write_records(joined, [&](std::string_view text) { records->write(text); });
    records->commit();
  }
  compare::write_comparison(joined, outputs.document());
  return outputs.finish(compare::gate_checks(joined), asked.has_gate());
}

}  // namespace barecount
