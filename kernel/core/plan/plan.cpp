#include "kernel/core/plan/plan.h"

#include "kernel/core/base/words.h"

namespace barecount {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Splits "samples 5", "samples=5" or "samples: 5", leaving the value in `line`.
std::string_view take_keyword(std::string_view& line) {
  const std::string_view keyword = line.substr(0, line.find_first_of(" \t=:"));
  line = trim(line.substr(keyword.size()));
  if (line.starts_with('=') || line.starts_with(':')) line = trim(line.substr(1));
  return keyword;
}

bool take_if_next(std::string_view& text, std::string_view word) {
  std::string_view rest = text;
  if (!equal_ignoring_case(take_until(rest, " \t"), word)) return false;
  text = trim(rest);
  return true;
}

Result<Text<kMaxNameBytes>> take_name(std::string_view& text, std::string_view after) {
  Text<kMaxNameBytes> name;
  const size_t length = TRY(take_word(text, name));
  if (length == 0) return fail("'", after, "' needs a name after it");
  if (length > kMaxNameBytes) return fail("a name may have at most ", kMaxNameBytes, " bytes");
  return name;
}

Status check_arguments(std::string_view words) {
  size_t bytes = 0;
  FirstBytes<1> ignored;
  while (!words.empty()) bytes += TRY(take_word(words, ignored)) + 1;
  if (bytes > kMaxArgumentBytes) return fail("arguments may have at most ", kMaxArgumentBytes, " bytes");
  return Done{};
}

Result<Run> parse_run(std::string_view words, const Settings& settings, unsigned line) {
  Run run;
  run.line = line;
  run.settings = settings;
  run.program = TRY(take_name(words, "run"));
  run.name = take_if_next(words, "as") ? TRY(take_name(words, "as")) : run.program;
  run.label = RunLabel::of(run.name);
  if (!words.empty() && !take_if_next(words, "--")) {
    return fail("'run' takes one program: put arguments after --, and a name with spaces in quotes");
  }
  TRY(check_arguments(words));
  run.arguments = words;
  return run;
}

}  // namespace

PlanReader::PlanReader(std::string_view text) : rest_(text) {
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
}

std::optional<Step> PlanReader::next() {
  if (line_ == 0 && (rest_.size() > kMaxPlanBytes || rest_.find('\0') != std::string_view::npos)) {
    const bool too_long = rest_.size() > kMaxPlanBytes;
    rest_ = {};
    if (too_long) return Step{1, fail("a plan may have at most ", kMaxPlanBytes >> 20, " MiB")};
    return Step{1, fail("the plan is UTF-16 or not text: save it as UTF-8")};
  }
  while (!rest_.empty()) {
    ++line_;
    std::string_view line = trim(without_comment(take_line(rest_)));
    if (line.empty()) continue;
    const std::string_view keyword = take_keyword(line);
    if (equal_ignoring_case(keyword, "run")) {
      has_unused_files_ = has_unused_environment_ = false;
      return Step{line_, parse_run(line, settings_, line_)};
    }
    if ((equal_ignoring_case(keyword, "file") &&
         std::exchange(has_unused_files_, !equal_ignoring_case(line, "none"))) ||
        (equal_ignoring_case(keyword, "env") &&
         std::exchange(has_unused_environment_, !equal_ignoring_case(line, "none"))))
      return Step{line_, fail("this '", keyword,
                              "' line would replace the last, which nothing has used: join the two")};
    if (const std::optional<Status> for_boot = boot_settings_.apply(keyword, line)) {
      if (!for_boot->ok()) return Step{line_, for_boot->failure()};
    } else if (const Status set = settings_.apply(keyword, line); !set.ok()) {
      return Step{line_, set.failure()};
    }
  }
  return std::nullopt;
}

}  // namespace barecount
