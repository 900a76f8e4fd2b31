// The firmware's ACPI tables. ACPI Specification 6.5, section 5.2.
#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/core/base/bytes.h"
#include "kernel/core/base/fixed_vector.h"
#include "kernel/core/plan/plan.h"
#include "kernel/machine/platform/physical.h"

namespace barecount {

class Acpi {
 public:
  Acpi(Bytes rsdp, PhysicalMemory& memory) : rsdp_(rsdp), memory_(memory) {}

  // The whole table, header included. Empty if there is none.
  Bytes find(std::string_view signature) const;
  // The FADT points to this one.
  Bytes dsdt() const;

 private:
  Bytes table_at(uint64_t address, std::string_view signature) const;

  Bytes rsdp_;
  PhysicalMemory& memory_;
};

// Calls `visit` with each entry of a MADT or an SRAT. An entry begins with its type and its length.
template <class Visit>
void for_each_entry(Bytes table, size_t first_offset, Visit visit) {
  for (size_t offset = first_offset; offset + 2 <= table.size(); offset += table[offset + 1]) {
    const auto entry = slice(table, offset, table[offset + 1]);
    if (!entry || entry->size() < 2) return;
    visit(*entry);
  }
}

using ApicIds = FixedVector<uint32_t, kMaxCores>;

// Adds the enabled cores of a MADT that `ids` does not hold yet, in the table's order.
void add_cores(Bytes madt, ApicIds& ids);

}  // namespace barecount
