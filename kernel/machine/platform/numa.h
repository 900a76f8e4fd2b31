// Which memory is near which core. ACPI Specification 6.5, sections 5.2.16 (SRAT) and 5.2.17 (SLIT).
#pragma once

#include "kernel/core/base/bytes.h"
#include "kernel/core/base/ranges.h"

namespace barecount {

struct NodeMemory {
  MemoryMap local, remote;
};

class Numa {
 public:
  // Either table may be empty.
  Numa(Bytes srat, Bytes slit) : srat_(srat), slit_(slit) {}

  // `local` is the part of `free` on the core's node, or else on the nearest node that has some. If the
  // tables name none, it is all.
  NodeMemory divide(const MemoryMap& free, uint32_t apic_id) const;

 private:
  template <class Visit>
  void for_each_range(Visit visit) const;
  uint32_t node_number(uint32_t field) const;
  std::optional<uint32_t> node_of(uint32_t apic_id) const;
  unsigned distance(uint32_t from, uint32_t to) const;
  std::optional<uint32_t> nearest_node_with(const MemoryMap& free, uint32_t apic_id) const;

  Bytes srat_, slit_;
};

}  // namespace barecount
