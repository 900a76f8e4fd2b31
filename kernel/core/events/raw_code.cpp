// Raw codes in perf's and nanoBench's spellings.
#include <span>

#include "kernel/core/cpu/msr.h"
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

// The fields that give a second register its value, with that register's address for their bits.
constexpr Flag kPerfRegisters[] = {{"offcore_rsp", address_of(Msr::MSR_OFFCORE_RSP_0)},
                                   {"offmodule_rsp", address_of(Msr::MSR_OMR_0)},
                                   {"frontend", address_of(Msr::MSR_PEBS_FRONTEND)},
                                   {"ldlat", address_of(Msr::MSR_PEBS_LD_LAT_THRESHOLD)}};
constexpr Flag kNanoBenchRegisters[] = {{"MSR_RSP0", address_of(Msr::MSR_OFFCORE_RSP_0)},
                                        {"MSR_RSP1", address_of(Msr::MSR_OFFCORE_RSP_1)},
                                        {"MSR_PF", address_of(Msr::MSR_PEBS_FRONTEND)},
                                        {"MSR_3F6H", address_of(Msr::MSR_PEBS_LD_LAT_THRESHOLD)}};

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

Status add_second_register(RawCode& raw, uint64_t msr, std::string_view key, std::string_view value) {
  if (raw.second) return fail("an event has one second register at most, and ", Quoted{key}, " is another");
  raw.second = SecondRegister{static_cast<uint32_t>(msr), TRY(number_up_to(UINT64_MAX, key, value))};
  return Done{};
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
  } else if (const uint64_t msr = find_flag(kPerfRegisters, key);
             msr || equal_ignoring_case(key, "config1")) {
    TRY(add_second_register(raw, msr, key, value));
  } else {
    return fail(
        Quoted{key},
        " is not supported between slashes: use an event's name, config, event, umask, cmask, edge, inv, "
        "any, pc, eq, in_tx, in_tx_cp, offcore_rsp, frontend, config1 or name");
  }
  return Done{};
}

// An event's name or code, perhaps with modifiers as perf prints them: cpu_core/branches:u/.
Status add_perf_name(std::string_view text, Term& term) {
  const Term inner = TRY(parse_term(text));
  if (inner.is_many() || inner.raw.from_fields)
    return fail("one name or code may stand between slashes, and ", Quoted{text}, " is none");
  term.kind = inner.kind;
  term.name = inner.name;
  term.rings = inner.rings;
  term.portable = inner.portable;
  term.raw.code |= inner.raw.code;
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
    } else if (value.empty() && find_flag(kPerfFlags, key) == 0) {
      TRY(add_perf_name(key, term));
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
      raw.counter = static_cast<unsigned>(TRY(number_up_to(63, key, value)));
    } else if (const uint64_t msr = find_flag(kNanoBenchRegisters, key)) {
      TRY(add_second_register(raw, msr, key, value));
    } else if (equal_ignoring_case(modifier, "TakenAlone")) {
      raw.taken_alone = true;
    } else if (const uint64_t flag = find_flag(kNanoBenchFlags, modifier)) {
      raw.code |= flag;
    } else {
      return fail("the modifier ", Quoted{modifier}, " in ", whole,
                  " is not supported: use CMSK=n, EDG, INV, AnyT, CTR=n, TakenAlone, MSR_RSP0=n, MSR_RSP1=n, "
                  "MSR_PF=n or MSR_3F6H=n");
    }
  }
  return raw;
}

}  // namespace barecount
