#include "host/render/checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

constexpr const char* kNothingChecked = "nothing was checked";

// A line end would start another test, and a bare # a directive such as TODO, which excuses a failure.
std::string escape_for_tap(std::string_view text) {
  std::string safe;
  for (const char letter : escape_for_terminal(text))
    safe.append(letter == '#' || letter == '\\' ? "\\" : "") += letter;
  return safe;
}

}  // namespace

std::string Check::text() const { return joined({name, reason}, ": "); }

int64_t Checks::count(Check::Outcome outcome) const {
  return std::ranges::count(list, outcome, &Check::outcome);
}

bool Checks::pass() const { return count(Check::Outcome::Failed) == 0 && count(Check::Outcome::Passed) != 0; }

std::string Checks::last_line() const {
  const int64_t failed = count(Check::Outcome::Failed), skipped = count(Check::Outcome::Skipped);
  const std::string made = counted(std::ssize(list) - skipped, "check");
  if (pass())
    return as_string("PASS: ", claim, " (", made, skipped == 0 ? "" : ", " + grouped(skipped) + " skipped",
                     ')');
  if (failed == 0) return as_string("FAIL: ", kNothingChecked);
  return fmt::format("FAIL: {} ({} of {} failed)",
                     std::ranges::find(list, Check::Outcome::Failed, &Check::outcome)->text(),
                     grouped(failed), made);
}

std::string Checks::tap() const {
  const bool is_unchecked = !pass() && count(Check::Outcome::Failed) == 0;
  std::string text = fmt::format("{}1..{}\n", kTapVersion, list.size() + is_unchecked);
  size_t number = 0;
  for (const Check& check : list) {
    text += check.outcome == Check::Outcome::Skipped
                ? fmt::format("ok {} - {} # SKIP {}\n", ++number, escape_for_tap(check.name),
                              escape_for_tap(check.reason))
                : fmt::format("{}ok {} - {}\n", check.outcome == Check::Outcome::Passed ? "" : "not ",
                              ++number, escape_for_tap(check.text()));
  }
  if (is_unchecked) text += fmt::format("not ok {} - {}\n", ++number, kNothingChecked);
  return text + "# " + escape_for_terminal(last_line()) + '\n';
}

}  // namespace barecount
