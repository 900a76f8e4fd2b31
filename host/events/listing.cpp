#include "host/events/listing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/errors.h"
#include "host/events/table_writer.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"
#include "kernel/core/events/tables.h"
#include "kernel/core/pmu/drivers.h"

namespace barecount {
namespace {

using ListedLine = std::vector<std::string>;

std::string aligned(const std::vector<ListedLine>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const ListedLine& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const ListedLine& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      text += fmt::format("{:{}}  ", row[column], widths[column]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string list_names() {
  std::vector<ListedLine> rows{{"Event", "Meaning", "Also"}};
  for (const PortableName& name : portable_names()) {
    const auto* end = std::ranges::find(name.aliases, "");
    rows.push_back({std::string{name.name}, std::string{name.summary},
                    fmt::to_string(fmt::join(name.aliases.begin(), end, ", "))});
  }
  return aligned(rows) +
         "\n-e also takes raw codes (r01c4, cpu/event=0xc4,umask=0x11/, C4.11), native names, `all`, a "
         "pattern\n('BR_*'), a range (r00-rff), a nanoBench file (@FILE), the rings :u, :k and :uk, and a "
         "difference\n('branches - far-branches'). Add --cpu NAME for the codes on one CPU, and --all for "
         "the "
         "native names.\n";
}

// "pmc0-3,fixed0"
std::string counter_ranges(const Pmu& pmu, CounterMask counters) {
  std::vector<std::string> ranges;
  for (unsigned first = 0; first < 64; ++first) {
    if (!has_bit(counters, first)) continue;
    unsigned last = first;
    while (last < 63 && has_bit(counters, last + 1)) ++last;
    ranges.emplace_back(pmu.counter_name(first).view());
    if (last > first) ranges.back() += fmt::format("-{}", last % kFirstFixedCounter);
    first = last;
  }
  return fmt::to_string(fmt::join(ranges, ","));
}

std::string_view name_of(EventClass work) {
  switch (work) {
    case EventClass::Retired: return "retired";
    case EventClass::Uops: return "uops";
    case EventClass::Speculative: return "speculative";
    case EventClass::Occurrences: break;
  }
  return "occurrences";
}

// Adds the CPU's columns to `rows`, and returns what there is to say about it below the table.
std::string add_columns(const NamedCpu& cpu, const EventData& data, bool alone,
                        std::vector<ListedLine>& rows) {
  const CpuIdentity identity = identify_cpu(*cpu.io);
  PmuSlot slot;
  const Pmu& pmu = *value_or_refuse(slot.detect(*cpu.io, identity, data.file()), cpu.name + ": ");

  std::string remarks =
      fmt::format("\n{}: {}, {}, counters {}\n", cpu.name,
                  identity.microarchitecture.empty() ? "unknown CPU" : identity.microarchitecture,
                  pmu.description().driver.view(), counter_ranges(pmu, pmu.description().counters));
  for (const Reason& note : pmu.description().notes) remarks += fmt::format("  {}\n", note.view());
  auto row = rows.begin();
  row->insert(row->end(), {alone ? "Code" : cpu.name, "Counters", "Counts"});
  for (const PortableName& name : portable_names()) {
    ++row;
    const Result<ResolvedEvent> resolved = pmu.resolve(name.name);
    if (!resolved.ok()) {
      row->insert(row->end(), {"none", "", ""});
      remarks += fmt::format("  {}: {}\n", name.name, resolved.reason());
      continue;
    }
    const CounterEvent& event = resolved.value().plus;
    const TableEntry* entry = pmu.events().portable(name.event);
    row->insert(row->end(),
                {fmt::format("r{:04x}", event.code), counter_ranges(pmu, event.counters),
                 fmt::format("{}{}", name_of(entry->nature.kind), event.caveat.empty() ? "" : " *")});
    if (!event.caveat.empty()) remarks += fmt::format("  * {} {}\n", name.name, event.caveat);
  }
  return remarks;
}

// An event that cannot be counted here shows the code and counters of its table.
ListedLine native_line(const Pmu& pmu, const VendorEvent& listed) {
  const Result<ResolvedEvent> resolved = pmu.resolve(listed.name);
  const CounterEvent event =
      resolved.ok() ? resolved.value().plus
                    : CounterEvent{.code = listed.code, .counters = listed.counters, .second = listed.second};
  const std::vector<std::string> notes{
      event.second.msr != 0 ? fmt::format("MSR {:#x} = {:#x}", event.second.msr, event.second.value) : "",
      event.taken_alone ? "taken alone" : "", listed.deprecated ? "deprecated" : "",
      event.meaning ? as_string(event.caveat.empty() ? "is " : "stands in for ", name_of(event.meaning)) : "",
      with("unsupported: ", resolved.reason())};
  constexpr const char* kWork[] = {"", "retired", "speculative"};
  return {std::string{listed.name}, fmt::format("r{:04x}", event.code), counter_ranges(pmu, event.counters),
          kWork[static_cast<size_t>(listed.work)], joined(notes, "; ")};
}

std::string list_native_events(const NamedCpu& cpu, const EventData& data) {
  PmuSlot slot;
  const Pmu& pmu =
      *value_or_refuse(slot.detect(*cpu.io, identify_cpu(*cpu.io), data.file()), cpu.name + ": ");
  const CoreEvents& events = pmu.events();
  if (!events.has_table())
    return fmt::format("\n{} has no event table, which --event-data can add.\n", cpu.name);
  std::vector<ListedLine> rows{{"Event", "Code", "Counters", "Counts", "Notes"}};
  for (size_t index = 0; index < events.table().size(); ++index)
    rows.push_back(native_line(pmu, events.table()[index]));
  return fmt::format(
      "\n{}: {} events, from the table {}{}\n{}", cpu.name, events.table().size(),
      harmless(events.table().name()),
      events.is_borrowed() ? " of another CPU with the same core; --event-data can add its own" : "",
      aligned(rows));
}

std::string list_native_names(const EventData& data) {
  std::map<std::string_view, std::vector<std::string_view>, NameOrder> tables_by_name;
  for (const EventTable& table : data.tables()) {
    for (size_t index = 0; index < table.size(); ++index)
      tables_by_name[table[index].name].push_back(table.name());
  }
  std::string text = fmt::format("\n{:<48}  Tables\n", "Event");
  for (const auto& [name, tables] : tables_by_name)
    text += fmt::format("{:<48}  {}\n", name, harmless(joined(tables, " ")));
  return text;
}

}  // namespace

std::string list_all_events(const std::vector<NamedCpu>& cpus, const EventData& data) {
  std::string text = list_events(cpus, data);
  for (const NamedCpu& cpu : cpus) text += list_native_events(cpu, data);
  return cpus.empty() ? text + list_native_names(data) : text;
}

std::string list_events(const std::vector<NamedCpu>& cpus, const EventData& data) {
  if (cpus.empty()) return list_names();
  std::vector<ListedLine> rows{{"Event"}};
  for (const PortableName& name : portable_names()) rows.push_back({std::string{name.name}});
  std::string remarks;
  for (const NamedCpu& cpu : cpus) remarks += add_columns(cpu, data, cpus.size() == 1, rows);
  return aligned(rows) + remarks;
}

}  // namespace barecount
