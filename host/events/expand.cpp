#include "host/events/expand.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/errors.h"
#include "host/events/nanobench.h"
#include "host/events/native.h"
#include "host/events/suggest.h"
#include "host/system/strings.h"
#include "kernel/core/events/term.h"

namespace barecount {
namespace {

constexpr size_t kMaxNameBytes = 200;

// Intel's names for the fixed counters' events, which libpfm4 has for some cores only.
std::string_view architectural_name(std::string_view name) {
  const std::string_view event = take_until(name, ":.");
  const auto is = [&](std::string_view umask) { return equal_ignoring_case(name, umask); };
  if (equal_ignoring_case(event, "INST_RETIRED") && is("ANY")) return "INSTRUCTIONS_RETIRED";
  if (!equal_ignoring_case(event, "CPU_CLK_UNHALTED")) return {};
  if (is("THREAD") || is("THREAD_P") || is("CORE")) return "UNHALTED_CORE_CYCLES";
  return is("REF_TSC") ? "UNHALTED_REFERENCE_CYCLES" : "";
}

// TABLE+TABLE=CODE;TABLE=CODE. libpfm4's TABLE::NAME keeps a name to one table.
std::string native_codes(std::string_view spelling) {
  if (spelling.size() > kMaxNameBytes)
    throw InputError{as_string(Quoted{spelling}, " is too long for an event's name")};
  const size_t prefix = spelling.find("::");
  const bool everywhere = prefix == std::string_view::npos;
  const std::string_view name = everywhere ? spelling : spelling.substr(prefix + 2);
  std::map<std::string, std::vector<std::string>> tables_by_value;
  for (const std::string& table : native_tables()) {
    if (!everywhere && !equal_ignoring_case(table, spelling.substr(0, prefix))) continue;
    auto native = encode_native(table, name);
    if (!native && !architectural_name(name).empty()) native = encode_native(table, architectural_name(name));
    if (native) {
      const std::string value = native->needs_other_register ? std::string{kNeedsOtherRegister}
                                                             : fmt::format("{:#x}", native->code);
      tables_by_value[value].push_back(table);
    }
  }
  if (tables_by_value.empty()) throw InputError(unknown_event_message(spelling));
  std::vector<std::string> entries;
  entries.reserve(tables_by_value.size());
  for (const auto& [value, tables] : tables_by_value)
    entries.push_back(fmt::format("{}={}", fmt::join(tables, "+"), value));
  return fmt::to_string(fmt::join(entries, ";"));
}

std::string expand_term(std::string_view text) {
  const Term term = value_or_refuse(parse_term(text));
  if (term.kind != Term::Kind::Unknown) return std::string{text};
  return fmt::format("{}{{{}}}", text, native_codes(term.name));
}

std::string expand_item(std::string_view item) {
  const ItemText text = value_or_refuse(split_difference(item));
  std::string expanded = expand_term(text.plus);
  if (!text.minus) return expanded;
  // The minus sign keeps its spacing, but a line end there would break the plan's line.
  std::ranges::replace_copy_if(
      item.substr(text.plus.size(), item.size() - text.plus.size() - text.minus->size()),
      std::back_inserter(expanded), is_space, ' ');
  return expanded + expand_term(*text.minus);
}

}  // namespace

std::vector<std::string> split_event_lists(const std::vector<std::string>& options) {
  std::vector<std::string> items;
  for (std::string_view list : options) {
    while (!(list = trim(list)).empty()) {
      // A file's path may hold slashes that do not pair up.
      const std::string_view item = list.starts_with('@') ? trim(take_until(list, ",")) : take_item(list);
      if (!item.empty()) items.emplace_back(item);
    }
  }
  return items;
}

std::string expand_events(const std::vector<std::string>& options, std::vector<Path>* files_read) {
  std::vector<std::string> items;
  const auto add = [&](const std::string& item) {
    if (std::ranges::count(items, item) == 0) items.push_back(item);
    if (items.size() > kMaxEvents)
      throw InputError(fmt::format("a list may have at most {} events", kMaxEvents));
  };
  for (const std::string_view item : split_event_lists(options)) {
    if (item.starts_with('@')) {
      const std::string file{trim(item.substr(1))};
      std::ranges::for_each(read_nanobench_file(file), add);
      if (files_read) files_read->emplace_back(file);
    } else {
      add(expand_item(item));
    }
  }
  std::string line = fmt::to_string(fmt::join(items, ","));
  value_or_refuse(parse_event_list(line));
  return line;
}

}  // namespace barecount
