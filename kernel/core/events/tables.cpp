#include "kernel/core/events/tables.h"

namespace barecount {

std::span<const TableEntry> events_of(Uarch uarch) {
  return UarchRange{Uarch::UnknownAmd, Uarch::Zen5}.has(uarch) ? amd_events() : intel_events();
}

const TableEntry* find_entry(Uarch uarch, Portable event) {
  for (const TableEntry& entry : events_of(uarch)) {
    if (entry.event == event && entry.cores.has(uarch)) return &entry;
  }
  return nullptr;
}

const TableEntry* find_entry(Uarch uarch, uint64_t code) {
  const TableEntry* relative = nullptr;
  for (const TableEntry& entry : events_of(uarch)) {
    if (entry.code != code || !entry.cores.has(uarch) || entry.tagger != 0) continue;
    if (entry.nature.caveat.empty()) return &entry;
    if (relative == nullptr) relative = &entry;
  }
  return relative;
}

bool is_surveyed(Uarch uarch, Portable event) {
  const bool partly_known = name_of(uarch).empty() || uarch == Uarch::CougarCove ||
                            uarch == Uarch::Darkmont || uarch >= Uarch::UnknownZhaoxin;
  if (partly_known || event >= Portable::BranchMisses) return false;
  return event != Portable::Flops || uarch == Uarch::K7;
}

}  // namespace barecount
