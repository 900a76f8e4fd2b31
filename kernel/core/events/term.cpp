#include "kernel/core/events/term.h"

#include <algorithm>

namespace barecount {
namespace {

constexpr size_t kMaxLabelBytes = 200;
constexpr size_t kNone = std::string_view::npos;

std::optional<Rings> parse_rings(std::string_view text) {
  if (equal_ignoring_case(text, "u")) return Rings::User;
  if (equal_ignoring_case(text, "k")) return Rings::Kernel;
  if (equal_ignoring_case(text, "uk") || equal_ignoring_case(text, "ku")) return Rings::Both;
  return std::nullopt;
}

Failure bad_modifier(std::string_view modifier, std::string_view text) {
  return fail("the modifier ", Quoted{modifier}, " in ", Quoted{text},
              " is not supported: use :u, :k or :uk");
}

Term named(std::string_view text) {
  Term term;
  term.name = text;
  if (const size_t colon = text.rfind(':'); colon != kNone) {
    if (const auto rings = parse_rings(text.substr(colon + 1))) {
      term.rings = *rings;
      term.name = text.substr(0, colon);
    }
  }
  return term;
}

Result<Term> parse_perf_term(std::string_view text) {
  Term term;
  std::string_view rest = term.name = text;
  const std::string_view pmu = take_until(rest, "/");
  if (equal_ignoring_case(pmu, "cpu_core")) {
    term.only_on = CoreType::Performance;
  } else if (equal_ignoring_case(pmu, "cpu_atom")) {
    term.only_on = CoreType::Efficient;
  } else if (!equal_ignoring_case(pmu, "cpu")) {
    return fail(Quoted{text}, " is not a core event: only cpu/, cpu_core/ and cpu_atom/ can be counted");
  }
  if (rest.find('/') == kNone) return fail(Quoted{text}, " lacks its closing /");
  TRY(parse_perf_fields(take_until(rest, "/"), term));
  if (rest.empty()) return term;
  const auto rings = parse_rings(rest.substr(rest.starts_with(':') ? 1 : 0));
  if (!rings) return bad_modifier(rest, text);
  term.rings = *rings;
  return term;
}

Result<Term> parse_expanded(std::string_view text) {
  std::string_view codes = text;
  Term term = named(take_until(codes, "{"));
  if (term.name.empty()) return fail("perf's {groups} are not needed: list the events with commas between");
  if (codes.size() < 2 || codes.find_first_of("{}") != codes.size() - 1 || !codes.ends_with('}')) {
    return fail("the braces in ", Quoted{text}, " must hold its codes, and end the event");
  }
  codes.remove_suffix(1);
  if (codes.starts_with("*=")) {
    term.kind = Term::Kind::Raw;
    term.raw = TRY(parse_nanobench(codes.substr(2)));
    return term;
  }
  term.kind = Term::Kind::Native;
  term.native_codes = codes;
  while (!codes.empty()) {
    std::string_view value = take_until(codes, ";");
    if (take_until(value, "=").empty() || (value != kNeedsOtherRegister && !parse_number(value))) {
      return fail("the braces after ", Quoted{term.name}, " must hold TABLE=CODE;TABLE=CODE");
    }
  }
  return term;
}

Status check_term(std::string_view text) {
  if (TRY(parse_term(text)).kind != Term::Kind::Unknown) return Done{};
  return fail("unknown event ", Quoted{text},
              ": use a portable name or a raw code, or let `barecount image -e` look up a native name");
}

template <size_t Capacity>
Text<Capacity> without_braces(std::string_view item) {
  Text<Capacity> text;
  while (!item.empty()) {
    text.write(take_until(item, "{"));
    take_until(item, "}");
  }
  return text;
}

}  // namespace

void put(Sink& sink, Quoted quoted) {
  constexpr size_t kShown = 80;
  put(sink, '\'');
  for (const char letter : quoted.text.substr(0, kShown))
    put(sink, letter >= ' ' && letter <= '~' ? letter : '?');
  put(sink, quoted.text.size() > kShown ? "...'" : "'");
}

std::string_view take_item(std::string_view& list) {
  size_t length = 0;
  for (bool in_slashes = false; length < list.size() && (in_slashes || list[length] != ','); ++length) {
    if (list[length] == '/') in_slashes = !in_slashes;
  }
  const std::string_view item = list.substr(0, length);
  list.remove_prefix(std::min(length + 1, list.size()));
  return trim(item);
}

Result<ItemText> split_difference(std::string_view item) {
  // Names have hyphens, so a minus sign is one that has a space beside it.
  ItemText text{item, std::nullopt};
  for (size_t at = item.find('-'); at != kNone; at = item.find('-', at + 1)) {
    const bool spaced =
        (at > 0 && is_space(item[at - 1])) || (at + 1 < item.size() && is_space(item[at + 1]));
    if (!spaced) continue;
    const bool second = text.minus.has_value();
    text = {trim(item.substr(0, at)), trim(item.substr(at + 1))};
    if (second || text.plus.empty() || text.minus->empty()) {
      return fail("a difference takes exactly two events, unlike ", Quoted{item});
    }
  }
  return text;
}

Result<Term> parse_term(std::string_view text) {
  if (text.find_first_of("\"#") != kNone) return fail("an event may hold no \" or #, unlike ", Quoted{text});
  // In a plan, either would pass for the sign after the keyword.
  if (text.starts_with(':') || text.starts_with('='))
    return fail("an event may not begin with : or =, unlike ", Quoted{text});
  if (std::any_of(text.begin(), text.end(), [](char c) { return c != '\t' && (c < ' ' || c > '~'); })) {
    return fail(Quoted{text}, " holds a character that is not printable ASCII: type it again");
  }
  if (text.find_first_of("{}") == kNone && text.find('/') != kNone) return parse_perf_term(text);
  if (text.find_first_of(" \t") != kNone) {
    return fail(Quoted{text}, " holds a space: put commas between events, or ' - ' for a difference");
  }
  if (text.find_first_of("{}") != kNone) return parse_expanded(text);

  Term term = named(text);
  std::string_view modifier = term.name;
  const std::string_view name = take_until(modifier, ":");
  if (const auto portable = find_portable(name)) {
    term.kind = Term::Kind::Portable;
    term.portable = *portable;
  } else if (const auto raw = parse_raw(name)) {
    term.kind = Term::Kind::Raw;
    term.raw = *raw;
  } else if (looks_like_nanobench(name)) {
    term.kind = Term::Kind::Raw;
    term.raw = TRY(parse_nanobench(name));
  } else if (is_perf_cache_name(name)) {
    term.kind = Term::Kind::PerfCache;
  } else if (is_perf_software_name(name)) {
    return fail(Quoted{name}, " is counted by Linux, not by the CPU: leave it out");
  }
  if (term.kind != Term::Kind::Unknown && name != term.name) return bad_modifier(modifier, text);
  return term;
}

std::string_view native_value(std::string_view native_codes, std::string_view table) {
  while (!native_codes.empty() && !table.empty()) {
    std::string_view value = take_until(native_codes, ";");
    for (std::string_view tables = take_until(value, "="); !tables.empty();) {
      if (equal_ignoring_case(take_until(tables, "+"), table)) return value;
    }
  }
  return {};
}

Result<EventList> parse_event_list(std::string_view list) {
  EventList items;
  while (!list.empty()) {
    const std::string_view item = take_item(list);
    if (item.empty() || std::find(items.begin(), items.end(), item) != items.end()) continue;
    const ItemText text = TRY(split_difference(item));
    TRY(check_term(text.plus));
    if (text.minus) TRY(check_term(*text.minus));
    if (without_braces<kMaxLabelBytes + 1>(item).view().size() > kMaxLabelBytes) {
      return fail("an event may have at most ", kMaxLabelBytes, " bytes, unlike ", Quoted{item});
    }
    if (!items.push_back(item)) return fail("a list may have at most ", kMaxEvents, " events");
  }
  if (items.empty()) return fail("the list of events is empty");
  return items;
}

Text<kMaxLabelBytes> event_label(std::string_view item) {
  const Result<Term> term = parse_term(item);
  return without_braces<kMaxLabelBytes>(term.ok() && !term.value().label.empty() ? term.value().label : item);
}

}  // namespace barecount
