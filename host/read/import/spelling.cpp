#include "host/read/import/spelling.h"

#include "host/read/import/lines.h"
#include "kernel/core/events/term.h"

namespace barecount::import {
namespace {

// USR, OS, INT and EN of IA32_PERFEVTSELx. libpfm4 prints codes with them set, and Linux ignores them.
constexpr uint64_t kControlBits = 1U << 16 | 1U << 17 | 1U << 20 | 1U << 22;

constexpr std::pair<std::string_view, std::string_view> kAliases[] = {
    {"faults", "page-faults"},
    {"cs", "context-switches"},
    {"migrations", "cpu-migrations"},
    {"task-clock-msecs", "task-clock"},
    {"cpu-clock-msecs", "cpu-clock"},
    {"total instructions", "instructions"},
    {"guest instrs", "instructions"},
    {"jccs total", "conditional-branches"},
    // Cachegrind's and Callgrind's.
    {"ir", "instructions"},
    {"bc", "conditional-branches"},
    // likwid's and pfmon's, for the events that are the same on every CPU that has them.
    {"instr_retired_any", "instructions"},
    {"retired_instructions", "instructions"},
    {"instructions_retired", "instructions"},
    {"cpu_clk_unhalted_core", "cycles"},
    {"cpu_clocks_unhalted", "cycles"},
    {"unhalted_core_cycles", "cycles"},
    {"cpu_clk_unhalted_ref", "ref-cycles"},
    {"br_inst_retired_all_branches", "branches"},
    {"retired_branch_instr", "branches"},
    {"branch_instructions_retired", "branches"}};

// The letters are those of perf-list(1), "Event modifiers".
bool are_modifiers(std::string_view letters) { return letters.find_first_not_of("ukhIGHpPSDWebRX") == kNone; }

// Adds them to `letters`, where libpfm4's u=1 and k=1 become u and k.
std::string_view without_modifiers(std::string_view name, std::string& letters) {
  for (size_t colon = 0; (colon = name.rfind(':')) != kNone; name = name.substr(0, colon)) {
    const std::string_view last = name.substr(colon + 1);
    const bool is_off = last == "u=0" || last == "k=0";
    if (last.empty() || (!are_modifiers(last) && !is_off && last != "u=1" && last != "k=1")) break;
    if (!is_off) letters += last;
  }
  return name;
}

bool take_core_pmu(std::string_view pmu, Spelling& spelling) {
  if (pmu == "cpu_core") spelling.core_type = CoreType::Performance;
  if (pmu == "cpu_atom") spelling.core_type = CoreType::Efficient;
  return pmu == "cpu" || spelling.core_type != CoreType::Uniform;
}

// PMU/NAME/MODIFIERS, PMU/NAME:MODIFIERS/ or NAME:MODIFIERS [PMU].
std::string_view bare_name(std::string_view event, Spelling& spelling, std::string& letters) {
  if (const size_t open = event.find(" ["); open != kNone && event.ends_with(']')) {
    if (take_core_pmu(event.substr(open + 2, event.size() - open - 3), spelling))
      event = event.substr(0, open);
  }
  event = without_modifiers(event, letters);
  const size_t first = event.find('/'), last = event.rfind('/');
  if (first == last) return event;
  spelling.is_known = event.find(' ') == kNone && first > 0;
  if (are_modifiers(event.substr(last + 1))) letters += event.substr(last + 1);
  if (!take_core_pmu(event.substr(0, first), spelling)) return event.substr(0, last + 1);
  return without_modifiers(event.substr(first + 1, last - first - 1), letters);
}

}  // namespace

Spelling read_spelling(std::string_view event) {
  Spelling spelling;
  std::string letters;
  std::string& name = spelling.name = lower_case(bare_name(event, spelling, letters));
  const auto has = [&](char letter) { return letters.find(letter) != kNone; };
  if (has('u') || has('k')) spelling.rings = !has('k') ? Rings::User : has('u') ? Rings::Both : Rings::Kernel;
  // Beside u or k, h adds nothing: x86 has no such ring.
  spelling.scope = has('G') && !has('H') ? ":G" : has('h') && !spelling.rings ? ":h" : "";
  for (const auto& [alias, usual] : kAliases) {
    if (name == alias) name = usual;
  }
  if (const auto portable = find_portable(name)) {
    spelling.meaning = portable;
  } else if (name.starts_with("raw 0x")) {
    spelling.code = parse_number(std::string_view{name}.substr(4));
  } else if (const std::optional<RawCode> raw = parse_raw(name)) {
    spelling.code = raw->code;
  } else if (Term term; name.find('=') != kNone && name.find('/') == kNone) {
    if (parse_perf_fields(name, term).ok() && term.kind == Term::Kind::Raw && !term.raw.second)
      spelling.code = term.raw.code;
  }
  if (spelling.code) *spelling.code &= ~kControlBits;
  spelling.is_time = name.ends_with("-clock") || name.ends_with("_time");
  spelling.is_known = spelling.is_known || spelling.meaning || spelling.code || is_perf_software_name(name) ||
                      is_unmapped_name(name) || name.starts_with("papi_");
  return spelling;
}

}  // namespace barecount::import
