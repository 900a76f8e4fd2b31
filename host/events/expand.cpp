#include "host/events/expand.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/errors.h"
#include "host/events/nanobench.h"
#include "host/events/native.h"
#include "host/events/suggest.h"
#include "host/system/strings.h"
#include "kernel/core/events/event_list.h"
#include "kernel/core/events/select.h"
#include "kernel/core/events/term.h"

namespace barecount {
namespace {

// Intel's names for the fixed counters' events, which libpfm4 has for some cores only.
std::string_view architectural_name(std::string_view name) {
  const std::string_view event = take_until(name, ":.");
  const auto is = [&](std::string_view umask) { return equal_ignoring_case(name, umask); };
  if (equal_ignoring_case(event, "INST_RETIRED") && is("ANY")) return "INSTRUCTIONS_RETIRED";
  if (!equal_ignoring_case(event, "CPU_CLK_UNHALTED")) return {};
  if (is("THREAD") || is("THREAD_P") || is("CORE")) return "UNHALTED_CORE_CYCLES";
  return is("REF_TSC") ? "UNHALTED_REFERENCE_CYCLES" : "";
}

// The kernel finds a plain name in the vendor's table itself. For a spelling with a default unit mask, a
// table's prefix or modifiers, the vendor's code must replace libpfm4's here.
uint64_t vendors_code(const NativeCode& native, const std::string& table, const EventData& data) {
  const auto cpu = std::ranges::find_if(known_cpus(), [&](const KnownCpu& known) {
    return known.native.name == table && !known.native.borrowed;
  });
  const auto vendor = cpu == known_cpus().end()
                          ? std::nullopt
                          : data.file().table_for({cpu->maker, cpu->family, cpu->first_model});
  const std::optional<VendorEvent> listed = vendor ? vendor->find(native.full_name) : std::nullopt;
  if (!listed || listed->code == native.code || listed->counters > kGeneralCounters) return native.code;
  constexpr uint64_t kCmask = EventSelect{.cmask = 0xFF}.encode();
  uint64_t modified = native.code ^ encode_native(table, native.full_name).value_or(native).code;
  if ((modified & kCmask) != 0) modified |= kCmask;
  return (listed->code & ~modified) | (native.code & modified);
}

// TABLE+TABLE=CODE;TABLE=CODE, or nothing. libpfm4's TABLE::NAME keeps a name to one table.
std::string native_codes(std::string_view spelling, const EventData& data) {
  const size_t prefix = spelling.find("::");
  const bool everywhere = prefix == std::string_view::npos;
  const std::string_view name = everywhere ? spelling : spelling.substr(prefix + 2);
  std::map<std::string, std::vector<std::string>> tables_by_value;
  for (const std::string& table : native_tables()) {
    if (!everywhere && !equal_ignoring_case(table, spelling.substr(0, prefix))) continue;
    auto native = encode_native(table, name);
    if (!native && !architectural_name(name).empty()) native = encode_native(table, architectural_name(name));
    if (!native) continue;
    std::string value = fmt::format("{:#x}", vendors_code(*native, table, data));
    if (native->second_value) value += fmt::format("@{:#x}", *native->second_value);
    tables_by_value[native->needs_tagging ? std::string{kNeedsOtherRegister} : value].push_back(table);
  }
  std::vector<std::string> entries;
  entries.reserve(tables_by_value.size());
  for (const auto& [value, tables] : tables_by_value)
    entries.push_back(fmt::format("{}={}", fmt::join(tables, "+"), value));
  return fmt::to_string(fmt::join(entries, ";"));
}

bool matches_any_event(std::string_view pattern, const EventData& data) {
  for (const EventTable& table : data.tables()) {
    for (size_t index = 0; index < table.size(); ++index) {
      if (matches_pattern(pattern, table[index].name)) return true;
    }
  }
  return std::ranges::any_of(portable_names(),
                             [&](const PortableName& name) { return matches_pattern(pattern, name.name); });
}

std::string expand_term(std::string_view text, const EventData& data) {
  const Term term = value_or_refuse(parse_term(text));
  if (term.name.size() > kMaxLabelBytes)
    throw InputError{as_string(Quoted{term.name}, " is too long for an event's name")};
  if (term.kind == Term::Kind::Pattern && !matches_any_event(term.name, data))
    throw InputError{
        as_string("no event matches ", Quoted{term.name}, ": see `barecount list events --all`")};
  if (term.kind != Term::Kind::Native || !term.native_codes.empty()) return std::string{text};
  // Between perf's slashes there is no place for libpfm4's codes.
  const std::string codes = text.find('/') == text.npos ? native_codes(term.name, data) : "";
  const auto lists_it = [&](const EventTable& table) { return table.find(term.name).has_value(); };
  if (codes.empty() && std::ranges::none_of(data.tables(), lists_it))
    throw InputError(unknown_event_message(term.name, data));
  return std::string{text} + wrap_if_nonempty("{", codes, "}");
}

std::string expand_item(std::string_view item, const EventData& data) {
  const ItemText text = value_or_refuse(split_difference(item));
  std::string expanded = expand_term(text.plus, data);
  if (!text.minus) return expanded;
  // The sign keeps its spacing, but a line end there would break the plan's line.
  std::ranges::replace_copy_if(
      item.substr(text.plus.size(), item.size() - text.plus.size() - text.minus->size()),
      std::back_inserter(expanded), is_space, ' ');
  return expanded + expand_term(*text.minus, data);
}

// A group's modifiers add to those of each member.
std::string with_modifiers(std::string_view event, std::string_view letters) {
  if (letters.empty()) return std::string{event};
  const Term term = value_or_refuse(parse_term(event));
  const bool has_own = event.find('/') != event.npos || (term.name != event && event.find('=') == event.npos);
  return as_string(event, has_own ? "" : ":", letters);
}

// perf's {A,B}:MODIFIERS. Each count here is exact by itself, so its members become plain items.
void take_group(std::string_view& list, std::vector<std::string>& items) {
  const Quoted whole{list};
  const size_t end = list.find_first_of("{}", 1);
  if (end == list.npos || list[end] != '}')
    throw InputError{as_string("the group in ", whole, " must end with }, and may hold no other group")};
  std::string_view members = list.substr(1, end - 1);
  list.remove_prefix(end + 1);
  std::string_view letters = trim(take_until(list, ","));
  if (!letters.empty() && (!letters.starts_with(':') || !parse_modifiers(letters = letters.substr(1))))
    throw InputError{
        as_string("the modifier ", Quoted{letters}, " of a group is not supported: use :u, :k or :uk")};
  while (!members.empty()) {
    const std::string_view member = take_item(members);
    if (member.empty()) continue;
    const ItemText text = value_or_refuse(split_difference(member));
    items.push_back(with_modifiers(text.plus, letters));
    if (text.minus) items.back() += (text.is_sum ? " + " : " - ") + with_modifiers(*text.minus, letters);
  }
}

}  // namespace

std::vector<std::string> split_event_lists(const std::vector<std::string>& options) {
  std::vector<std::string> items;
  for (std::string_view list : options) {
    while (!(list = trim(list)).empty()) {
      if (list.starts_with('{')) {
        take_group(list, items);
        continue;
      }
      // A file's path may hold slashes that do not pair up.
      const std::string_view item = list.starts_with('@') ? trim(take_until(list, ",")) : take_item(list);
      if (!item.empty()) items.emplace_back(item);
    }
  }
  return items;
}

std::string expand_events(const std::vector<std::string>& options, std::vector<Path>* files_read,
                          const EventData& data) {
  std::vector<std::string> typed, items;
  std::set<std::string> seen;
  const auto add_once = [&](std::vector<std::string>& list, const std::string& item) {
    if (seen.insert(item).second) list.push_back(item);
    if (list.size() > kMaxEvents)
      throw InputError(as_string("a list may have at most ", Grouped{kMaxEvents}, " events"));
  };
  // The limit comes first, since a look-up in libpfm4 is slow.
  for (const std::string& item : split_event_lists(options)) add_once(typed, item);
  seen.clear();
  for (const std::string_view item : typed) {
    if (item.starts_with('@')) {
      const std::string file{trim(item.substr(1))};
      for (const std::string& line : read_nanobench_file(file)) add_once(items, line);
      if (files_read) files_read->emplace_back(file);
    } else {
      add_once(items, expand_item(item, data));
    }
  }
  std::string line = fmt::to_string(fmt::join(items, ","));
  value_or_refuse(check_event_list(line));
  return line;
}

std::optional<uint64_t> code_for_name(const KnownCpu& cpu, bool is_efficient, std::string_view name) try {
  const auto table = EventData::bundled().file().table_for(
      {cpu.maker, cpu.family, cpu.first_model, 0, is_efficient ? kIntelAtom : kIntelCore});
  std::optional<VendorEvent> listed = table ? table->find(name) : std::nullopt;
  // likwid writes EVENT_UMASK for EVENT.UMASK.
  for (size_t at = 0; table && !listed && (at = name.find('_', at + 1)) != std::string_view::npos;)
    listed = table->find(std::string{name}.replace(at, 1, "."));
  if (listed && listed->second.msr != 0) return std::nullopt;
  if (listed && listed->counters <= kGeneralCounters) return listed->code;
  if (is_efficient || cpu.native.name.empty()) return std::nullopt;
  const std::optional<NativeCode> native = encode_native(std::string{cpu.native.name}, name);
  return native && !native->needs_tagging && !native->second_value ? std::optional{native->code}
                                                                   : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;  // It has libpfm4's own modifiers.
}

}  // namespace barecount
