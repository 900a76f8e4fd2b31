// One key for all the spellings of an event: portable, perf's, PAPI's, native and raw.
#include <fmt/core.h>

#include "host/compare/join/join.h"
#include "host/events/expand.h"
#include "host/read/import/spelling.h"
#include "kernel/core/events/tables.h"
#include "kernel/core/events/term.h"

namespace barecount::compare {
namespace {

const KnownCpu* find_cpu(const LoadedMachine& machine) {
  const KnownCpu* found = nullptr;
  const uint64_t model = machine.model.value_or(0);
  const std::string_view name = machine.microarchitecture;
  for (const KnownCpu& cpu : known_cpus()) {
    if (name.empty() || (name_of(cpu.uarch) != name && name_of(cpu.efficient) != name)) continue;
    if (found == nullptr || (cpu.first_model <= model && model <= cpu.last_model)) found = &cpu;
  }
  return found;
}

}  // namespace

std::optional<Uarch> uarch_of(const LoadedMachine& machine, CoreType core_type) {
  const KnownCpu* const known = find_cpu(machine);
  if (known == nullptr) return std::nullopt;
  return core_type == CoreType::Efficient ? known->efficient : known->uarch;
}

std::string EventKeys::term_key(const LoadedMachine& machine, CoreType core_type, std::string_view text,
                                std::optional<Portable> meaning, Code code) {
  const Cpu cpu{machine.vendor, machine.family, machine.model, core_type};
  const KnownCpu* known = find_cpu(machine);
  const bool is_efficient = core_type == CoreType::Efficient;
  const import::Spelling spelling = import::read_spelling(text);
  if (!code) code = spelling.code;
  std::string key{name_of(meaning ? meaning : spelling.meaning)};
  if (!code && key.empty()) {
    if (const auto seen = by_spelling_.find({cpu, spelling.name}); seen != by_spelling_.end())
      return seen->second;
    if (known != nullptr && !spelling.is_known) code = code_for_name(*known, is_efficient, spelling.name);
  }
  // NetBurst counts loads and stores with one code, and a second event tags the one or the other.
  const TableEntry* const meant = known != nullptr && meaning ? find_entry(known->uarch, *meaning) : nullptr;
  if (meant != nullptr && meant->tagger != 0) return key;
  if (!code) return key.empty() ? spelling.name : key;

  const auto [entry, is_new] = by_code_.try_emplace({cpu, *code});
  if (is_new) {
    const TableEntry* in_table =
        known != nullptr ? find_entry(is_efficient ? known->efficient : known->uarch, *code) : nullptr;
    if (key.empty() && in_table != nullptr) key = about(in_table->event).name;
    if (key.empty() && !spelling.code) key = spelling.name;
    if (key.empty() || !with_code_.emplace(cpu, key).second) key = fmt::format("r{:x}", *code);
    entry->second = key;
  }
  by_spelling_.try_emplace({cpu, spelling.name}, entry->second);
  return entry->second;
}

std::string_view EventKeys::key_of(const LoadedMachine& machine, CoreType core_type,
                                   const EventFields& event) {
  const auto value_of = [](std::optional<Hex> code) { return code ? Code{code->value} : std::nullopt; };
  // Events with a second register share their codes, and so join by name.
  const Code code = event.config1 ? std::nullopt : value_of(event.code);
  const Code minus_code = event.minus_config1 ? std::nullopt : value_of(event.minus_code);
  const auto [entry, is_new] =
      known_.try_emplace({&machine, core_type, event.label, event.meaning, code, minus_code});
  if (!is_new) return entry->second;
  const Result<ItemText> split = split_difference(event.label);
  const ItemText terms = split.ok() ? split.value() : ItemText{event.label, std::nullopt};
  const bool is_difference = terms.minus || minus_code;
  std::string key =
      term_key(machine, core_type, terms.plus, is_difference ? std::nullopt : event.meaning, code);
  if (is_difference)
    key += (terms.is_sum ? " + " : " - ") +
           term_key(machine, core_type, terms.minus.value_or(""), {}, minus_code);
  return entry->second = results_.keep(key.append(import::read_spelling(terms.plus).scope));
}

}  // namespace barecount::compare
