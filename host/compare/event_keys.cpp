#include "host/compare/event_keys.h"

#include <fmt/core.h>

#include "host/errors.h"
#include "host/events/event_data.h"
#include "host/events/native.h"
#include "host/read/import/spelling.h"
#include "kernel/core/events/tables.h"
#include "kernel/core/events/term.h"

namespace barecount::compare {
namespace {

const KnownCpu* find_cpu(const LoadedMachine& machine) {
  const KnownCpu* found = nullptr;
  const uint64_t model = machine.model.value_or(0);
  for (const KnownCpu& cpu : known_cpus()) {
    if (machine.microarchitecture.empty() || (name_of(cpu.uarch) != machine.microarchitecture &&
                                              name_of(cpu.efficient) != machine.microarchitecture)) {
      continue;
    }
    if (found == nullptr || (cpu.first_model <= model && model <= cpu.last_model)) found = &cpu;
  }
  return found;
}

std::optional<uint64_t> native_code(const KnownCpu& cpu, std::string_view name) try {
  const std::optional<NativeCode> native = encode_native(std::string{cpu.native.name}, name);
  return native && !native->needs_tagging && !native->second_value ? std::optional{native->code}
                                                                   : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;  // It has libpfm4's own modifiers, and joins by name alone.
}

// Nothing where a code alone does not tell the event, as with a fixed counter or a second register.
std::optional<uint64_t> code_for_name(const KnownCpu& cpu, bool is_efficient, std::string_view name) {
  const auto table = EventData::bundled().file().table_for(
      {cpu.maker, cpu.family, cpu.first_model, 0, is_efficient ? kIntelAtom : kIntelCore});
  std::optional<VendorEvent> listed = table ? table->find(name) : std::nullopt;
  // likwid writes EVENT_UMASK for EVENT.UMASK.
  for (size_t at = 0; table && !listed && (at = name.find('_', at + 1)) != std::string_view::npos;)
    listed = table->find(std::string{name}.replace(at, 1, "."));
  if (listed && listed->second.msr != 0) return std::nullopt;
  if (listed && listed->counters <= kGeneralCounters) return listed->code;
  return is_efficient || cpu.native.name.empty() ? std::nullopt : native_code(cpu, name);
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

Name EventKeys::key_of(const LoadedMachine& machine, CoreType core_type, const EventFields& event) {
  const auto value_of = [](std::optional<Hex> code) { return code ? Code{code->value} : std::nullopt; };
  // Events with a second register share their codes, and so join by name.
  const Code code = event.config1 ? std::nullopt : value_of(event.code);
  const Code minus_code = event.minus_config1 ? std::nullopt : value_of(event.minus_code);
  // Equal labels have one address, since they are Names.
  const auto [entry, is_new] =
      known_.try_emplace({&machine, core_type, event.label.data(), event.meaning, code, minus_code});
  if (!is_new) return entry->second;
  const Result<ItemText> split = split_difference(event.label);
  const ItemText terms = split.ok() ? split.value() : ItemText{event.label, std::nullopt};
  const bool is_difference = terms.minus || minus_code;
  std::string key =
      term_key(machine, core_type, terms.plus, is_difference ? std::nullopt : event.meaning, code);
  if (is_difference)
    key += (terms.is_sum ? " + " : " - ") +
           term_key(machine, core_type, terms.minus.value_or(""), {}, minus_code);
  return entry->second = names_(key.append(import::read_spelling(terms.plus).scope));
}

}  // namespace barecount::compare
