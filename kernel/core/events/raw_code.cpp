// Raw codes in perf's and nanoBench's spellings.
#include <span>

#include "kernel/core/events/select.h"
#include "kernel/core/events/term.h"

namespace barecount {
namespace {

using namespace select_bits;

struct Flag {
  std::string_view name;
  uint64_t bits;
};

constexpr Flag kPerfFlags[] = {{"edge", kEdge},  {"pc", kPinControl},       {"any", kAnyThread},
                               {"inv", kInvert}, {"in_tx", kInTransaction}, {"in_tx_cp", kCheckpointed},
                               {"eq", kEqual}};
constexpr Flag kNanoBenchFlags[] = {{"EDG", kEdge}, {"INV", kInvert}, {"AnyT", kAnyThread}};

uint64_t find_flag(std::span<const Flag> flags, std::string_view name) {
  for (const Flag& flag : flags) {
    if (equal_ignoring_case(flag.name, name)) return flag.bits;
  }
  return 0;
}

Result<uint64_t> number_up_to(uint64_t most, std::string_view key, std::string_view value) {
  const auto number = parse_number(value);
  if (number && *number <= most) return *number;
  return fail(Quoted{key}, " takes a number from 0 to ", Hex{most}, ", in decimal or after 0x, not ",
              Quoted{value});
}

void add_event(RawCode& raw, uint64_t event) {
  raw.code |= encode(event);
  raw.wide_event = event > 0xFF;
}

// A field such as cmask=1 or inv.
Status add_perf_field(RawCode& raw, std::string_view key, std::string_view value) {
  raw.from_fields = true;
  if (equal_ignoring_case(key, "event")) {
    add_event(raw, TRY(number_up_to(0xFFF, key, value)));
  } else if (equal_ignoring_case(key, "umask")) {
    raw.code |= encode(0, TRY(number_up_to(0xFFFF, key, value)));
  } else if (equal_ignoring_case(key, "cmask")) {
    raw.code |= EventSelect{.cmask = TRY(number_up_to(0xFF, key, value))}.encode();
  } else if (const uint64_t flag = find_flag(kPerfFlags, key)) {
    if (value.empty() || TRY(number_up_to(1, key, value)) == 1) raw.code |= flag;
  } else {
    return fail(Quoted{key},
                " is not supported between slashes: use a portable name, config, event, umask, "
                "cmask, edge, inv, any, pc, eq, in_tx, in_tx_cp or name");
  }
  return Done{};
}

bool has_key(std::string_view fields, std::string_view separator, std::string_view key) {
  while (!fields.empty()) {
    std::string_view field = take_until(fields, separator);
    if (equal_ignoring_case(trim(take_until(field, "=")), key)) return true;
  }
  return false;
}

}  // namespace

std::optional<RawCode> parse_raw(std::string_view text) {
  if (text.empty() || to_lower(text.front()) != 'r') return std::nullopt;
  text.remove_prefix(equal_ignoring_case(text.substr(1, 2), "0x") ? 3 : 1);
  if (const auto code = parse_digits(text, 16)) return RawCode{.code = *code};
  return std::nullopt;
}

Status parse_perf_fields(std::string_view fields, Term& term) {
  const Quoted whole{term.name};
  unsigned events = 0;
  term.kind = Term::Kind::Raw;
  while (!fields.empty()) {
    std::string_view value = take_until(fields, ",");
    const std::string_view key = trim(take_until(value, "="));
    value = trim(value);
    if (key.empty() && value.empty()) continue;
    if (has_key(fields, ",", key)) return fail(whole, " gives ", Quoted{key}, " twice");
    if (equal_ignoring_case(key, "name")) {
      term.label = value;
    } else if (equal_ignoring_case(key, "config")) {
      term.raw.code |= TRY(number_up_to(UINT64_MAX, key, value));
      ++events;
    } else if (const auto raw = parse_raw(key); raw && value.empty()) {
      term.raw.code |= raw->code;
      ++events;
    } else if (const auto portable = find_portable(key); portable && value.empty()) {
      term.kind = Term::Kind::Portable;
      term.portable = *portable;
      ++events;
    } else {
      TRY(add_perf_field(term.raw, key, value));
      if (equal_ignoring_case(key, "event")) ++events;
    }
  }
  if (events != 1) return fail(whole, " must name one event, as in cpu/event=0xc4,umask=0x11/");
  if (term.kind == Term::Kind::Portable && term.raw.from_fields) {
    return fail(whole, " adds fields to a portable name: give event= and umask= in its place");
  }
  return Done{};
}

bool looks_like_nanobench(std::string_view text) {
  const std::string_view event = take_until(text, ".");
  return event.size() <= 3 && parse_digits(event, 16) && parse_digits(take_until(text, "."), 16);
}

Result<RawCode> parse_nanobench(std::string_view text) {
  const Quoted whole{text};
  const auto event = parse_digits(take_until(text, "."), 16);
  const auto umask = parse_digits(take_until(text, "."), 16);
  if (!event || !umask || *event > 0xFFF || *umask > 0xFFFF) {
    return fail(whole, " does not start with EE.UU, an event and a unit mask in hexadecimal");
  }
  RawCode raw{.code = encode(0, *umask), .from_fields = true};
  add_event(raw, *event);
  while (!text.empty()) {
    const std::string_view modifier = take_until(text, ".");
    std::string_view value = modifier;
    const std::string_view key = take_until(value, "=");
    if (has_key(text, ".", key)) return fail(whole, " gives ", Quoted{key}, " twice");
    if (equal_ignoring_case(key, "CMSK")) {
      raw.code |= EventSelect{.cmask = TRY(number_up_to(0xFF, key, value))}.encode();
    } else if (equal_ignoring_case(key, "CTR")) {
      raw.counter = static_cast<unsigned>(TRY(number_up_to(kFirstFixedCounter - 1, key, value)));
    } else if (const uint64_t flag = find_flag(kNanoBenchFlags, modifier)) {
      raw.code |= flag;
    } else {
      return fail("the modifier ", Quoted{modifier}, " in ", whole,
                  " is not supported: use CMSK=n, EDG, INV, AnyT or CTR=n");
    }
  }
  return raw;
}

}  // namespace barecount
