#include "host/events/nanobench.h"

#include <fmt/core.h>

#include "host/errors.h"
#include "host/system/files.h"
#include "host/system/strings.h"
#include "kernel/core/events/event_list.h"
#include "kernel/core/events/term.h"

namespace barecount {
namespace {

constexpr size_t kMaxFileBytes = size_t{4} << 20;

template <class... Parts>
[[noreturn]] void refuse(const std::string& path, const Parts&... parts) {
  throw InputError(as_string("event file ", Quoted{path}, parts...));
}

Result<std::string> parse_line(std::string_view line) {
  const std::string_view code = take_until(line, " \t");
  const std::string_view name = trim(line);
  TRY(parse_nanobench(code));
  if (name.empty()) return std::string{code};
  if (name.find_first_of(" \t,/{}\"") != std::string_view::npos) {
    return fail("the name ", Quoted{name}, " must be one word, with none of , / { } \"");
  }
  // The name goes into an event list, where a final :k would choose a ring.
  if (const auto term = parse_term(name); term.ok() && term.value().rings != Rings::User) {
    return fail("the name ", Quoted{name}, " ends like a ring modifier, and a file's events count ring 3");
  }
  const std::string item = fmt::format("{}{{*={}}}", name, code);
  TRY(check_event_list(item));
  return item;
}

}  // namespace

std::vector<std::string> read_nanobench_file(const std::string& path) {
  // It may be a pipe, as in -e @<(grep L2 events.txt).
  const std::string text = decode_text(read_rest(open_input(path), path, kMaxFileBytes), path);
  std::vector<std::string> items;
  std::string_view rest = text;
  for (unsigned number = 1; !rest.empty(); ++number) {
    std::string_view line = take_line(rest);
    line = trim(take_until(line, "#"));
    if (line.empty()) continue;
    const Result<std::string> item = parse_line(line);
    if (!item.ok()) refuse(path, ", line ", number, ": ", item.reason());
    if (items.size() == kMaxEvents) refuse(path, " has more than ", Grouped{kMaxEvents}, " events: split it");
    items.push_back(item.value());
  }
  if (items.empty()) refuse(path, " has no events: a line is EE.UU Name");
  return items;
}

}  // namespace barecount
