#include "kernel/machine/platform/numa.h"

#include "kernel/machine/platform/acpi.h"

namespace barecount {
namespace {

constexpr size_t kFirstSratEntry = 48;
constexpr uint32_t kAffinityEnabled = 1;

struct [[gnu::packed]] ApicAffinity {
  static constexpr uint8_t kType = 0;
  uint8_t type, length, node_low, apic_id;
  uint32_t flags;
  uint32_t node_high;  // Its lowest byte is another field.
};

struct [[gnu::packed]] MemoryAffinity {
  static constexpr uint8_t kType = 1;
  uint8_t type, length;
  uint32_t node;
  uint16_t reserved;
  uint64_t base, bytes;
  uint32_t reserved_too, flags;
};

struct [[gnu::packed]] X2ApicAffinity {
  static constexpr uint8_t kType = 2;
  uint8_t type, length;
  uint16_t reserved;
  uint32_t node, apic_id, flags;
};

template <class Affinity, class Visit>
void for_each_enabled(Bytes srat, Visit visit) {
  for_each_entry(srat, kFirstSratEntry, [&](Bytes bytes) {
    const auto entry = read_at<Affinity>(bytes, 0);
    if (entry && entry->type == Affinity::kType && (entry->flags & kAffinityEnabled)) visit(*entry);
  });
}

}  // namespace

// Revision 1 has only the lowest byte, and the others may hold anything.
uint32_t Numa::node_number(uint32_t field) const {
  constexpr size_t kRevision = 8;
  return srat_[kRevision] < 2 ? field & 0xFF : field;
}

template <class Visit>
void Numa::for_each_range(Visit visit) const {
  for_each_enabled<MemoryAffinity>(srat_, [&](const MemoryAffinity& entry) {
    const uint64_t base = entry.base, bytes = entry.bytes;
    visit(node_number(entry.node), Range{base, base + std::min(bytes, UINT64_MAX - base)});
  });
}

std::optional<uint32_t> Numa::node_of(uint32_t apic_id) const {
  std::optional<uint32_t> node;
  for_each_enabled<ApicAffinity>(srat_, [&](const ApicAffinity& entry) {
    if (entry.apic_id == apic_id) node = node_number((entry.node_high & ~0xFFU) | entry.node_low);
  });
  for_each_enabled<X2ApicAffinity>(srat_, [&](const X2ApicAffinity& entry) {
    if (entry.apic_id == apic_id) node = uint32_t{entry.node};
  });
  return node;
}

unsigned Numa::distance(uint32_t from, uint32_t to) const {
  constexpr size_t kNodes = 36, kMatrix = 44;
  constexpr uint8_t kUnreachable = 0xFF;
  if (from == to) return 0;
  const uint64_t nodes = read_at<uint32_t>(slit_, kNodes).value_or(0);
  if (from >= nodes || to >= nodes) return kUnreachable;
  return read_at<uint8_t>(slit_, kMatrix + from * nodes + to).value_or(kUnreachable);
}

std::optional<uint32_t> Numa::nearest_node_with(const MemoryMap& free, uint32_t apic_id) const {
  const std::optional<uint32_t> own = node_of(apic_id);
  if (!own) return std::nullopt;
  std::optional<uint32_t> nearest;
  for_each_range([&](uint32_t node, Range range) {
    const auto overlaps = [&](Range other) {
      return std::max(other.begin, range.begin) < std::min(other.end, range.end);
    };
    if (std::ranges::none_of(free.ranges(), overlaps)) return;
    if (!nearest || distance(*own, node) < distance(*own, *nearest)) nearest = node;
  });
  return nearest;
}

NodeMemory Numa::divide(const MemoryMap& free, uint32_t apic_id) const {
  NodeMemory memory{free, {}};
  const std::optional<uint32_t> nearest = nearest_node_with(free, apic_id);
  if (!nearest) return memory;
  memory.remote = free;
  for_each_range([&](uint32_t node, Range range) {
    if (node == *nearest) memory.remote.remove(range);
  });
  for (const Range& range : memory.remote.ranges()) memory.local.remove(range);
  return memory;
}

}  // namespace barecount
