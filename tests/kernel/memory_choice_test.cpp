// Which of the free memory a core's programs get: that of its own node, and only what is write-back.
#include <gtest/gtest.h>

#include <map>

#include "kernel/machine/memory/frames.h"
#include "kernel/machine/platform/mtrr.h"
#include "kernel/machine/platform/numa.h"

namespace barecount {
namespace {

constexpr uint64_t kOneMiB = 1 << 20, kOneGiB = 1 << 30;
using RangeList = std::vector<Range>;

MemoryMap map_of(const RangeList& ranges) {
  MemoryMap map;
  for (const Range& range : ranges) map.add(range);
  return map;
}

RangeList list_of(const MemoryMap& map) { return {map.ranges().begin(), map.ranges().end()}; }

// ACPI Specification 6.5, section 5.2.16.
struct Srat {
  explicit Srat(char revision = 3) { bytes[8] = revision; }

  void add(std::initializer_list<uint64_t> words) {
    for (const uint64_t word : words) bytes += bytes_of(word);
  }
  void add_core(uint64_t apic_id, uint64_t node) {
    if (apic_id < 255) add({0x1'0000'1000 | node << 16 | apic_id << 24, 0});
    if (apic_id >= 255) add({0x1802 | node << 32, apic_id | 1ULL << 32, 0});
  }
  void add_memory(Range range, uint64_t node, uint64_t flags = 1) {
    add({0x2801 | node << 16, range.begin, range.size(), flags << 32, 0});
  }

  std::string bytes = std::string(48, '\0');
};

TEST(Numa, GivesACoreItsOwnNodeOrElseTheNearestThatHasMemory) {
  Srat srat;
  for (const auto& [apic_id, node] : std::map<uint64_t, uint64_t>{{0, 0}, {300, 1}, {4, 2}, {6, 3}})
    srat.add_core(apic_id, node);
  srat.add_memory({0, kOneGiB}, 0);
  srat.add_memory({kOneGiB, 4 * kOneGiB}, 1);
  srat.add_memory({4 * kOneGiB, 5 * kOneGiB}, 0);
  srat.add_memory({0, 5 * kOneGiB}, 2, 0);  // Not enabled.
  srat.add_memory({600 * kOneGiB, 601 * kOneGiB}, 3);
  const std::string slit = std::string(36, '\0') + std::string{bytes_of(uint64_t{4})} +
                           std::string{10, 20, 30, 20, 20, 10, 20, 30, 30, 20, 10, 20, 20, 30, 20, 10};
  const RangeList all{{kOneMiB, 2 * kOneGiB}, {4 * kOneGiB, 5 * kOneGiB}};
  const RangeList first{{kOneMiB, kOneGiB}, {4 * kOneGiB, 5 * kOneGiB}}, second{{kOneGiB, 2 * kOneGiB}};
  const auto divide = [&](uint32_t apic_id) {
    const NodeMemory memory = Numa{as_bytes(srat.bytes), as_bytes(slit)}.divide(map_of(all), apic_id);
    return std::pair{list_of(memory.local), list_of(memory.remote)};
  };
  EXPECT_EQ(divide(0), std::pair(first, second));
  EXPECT_EQ(divide(300), std::pair(second, first));
  EXPECT_EQ(divide(4), std::pair(second, first)) << "a node with no memory";
  EXPECT_EQ(divide(6), std::pair(first, second)) << "a node whose memory is out of the kernel's reach";
  EXPECT_EQ(divide(9), std::pair(all, RangeList{})) << "a core that is not listed";
  EXPECT_EQ(list_of(Numa({}, {}).divide(map_of(all), 0).local), all);
}

TEST(Numa, ReadsOnlyTheLowestByteOfANodeInRevision1) {
  Srat srat{1};
  srat.add_core(0, 1);
  srat.add_memory({0, kOneGiB}, 0xFF00);
  srat.add_memory({kOneGiB, 2 * kOneGiB}, 0xFF01);
  EXPECT_EQ(list_of(Numa(as_bytes(srat.bytes), {}).divide(map_of({{0, 2 * kOneGiB}}), 0).local),
            (RangeList{{kOneGiB, 2 * kOneGiB}}));
}

TEST(Frames, TakeBothSizesFromTheLocalNodeAndOnlySmallPagesFromAnother) {
  const RangeList local{{8 * kOneMiB, 12 * kOneMiB}}, remote{{0, 8 * kOneMiB}, {12 * kOneMiB, 20 * kOneMiB}};
  Frames frames = Frames{{}, 0}.divided(local, remote);
  EXPECT_EQ(frames.free_bytes(), 20 * kOneMiB);
  EXPECT_EQ(frames.take_some(4096).begin, 8 * kOneMiB);
  EXPECT_EQ(frames.take_large_page(2 * kOneMiB), 10 * kOneMiB);
  EXPECT_FALSE(frames.take_large_page(2 * kOneMiB));
  EXPECT_EQ(frames.take_some(kOneGiB).end, 10 * kOneMiB);
  EXPECT_EQ(frames.take_some(kOneGiB), remote[0]);
  EXPECT_EQ(list_of(frames.unused()), RangeList{remote[1]});
}

struct MtrrCpu final : CpuIo {
  CpuidLeaf cpuid(uint32_t, uint32_t) override { return {}; }
  std::optional<uint64_t> read_pmc(uint32_t) override { return std::nullopt; }
  std::optional<uint64_t> read_msr(uint32_t msr) override { return msrs[msr]; }
  bool write_msr(uint32_t, uint64_t) override { return false; }

  std::map<uint32_t, uint64_t> msrs;
};

// Of 1 MiB to 3 GiB, and 4 to 6 GiB.
RangeList write_back_with(std::map<uint32_t, uint64_t> msrs, Maker maker = Maker::Intel) {
  MtrrCpu io;
  io.msrs = std::move(msrs);
  io.msrs[0xFE] = 0x508;
  CpuIdentity cpu;
  cpu.features = Features::of_leaf_1({.edx = 1 << 12});
  cpu.maker = maker;
  cpu.family = 0x19;
  MemoryMap memory = map_of({{kOneMiB, 3 * kOneGiB}, {4 * kOneGiB, 6 * kOneGiB}});
  keep_write_back_memory(memory, io, cpu);
  return list_of(memory);
}

// Intel SDM vol. 3A, "Variable Range MTRRs", with 36 address bits.
TEST(Mtrrs, LeaveOnlyWriteBackMemory) {
  const RangeList all{{kOneMiB, 3 * kOneGiB}, {4 * kOneGiB, 6 * kOneGiB}};
  EXPECT_EQ(write_back_with({{0x2FF, 0xC00},
                             {0x200, 6},
                             {0x201, 0xF'0000'0800},
                             {0x202, 0x1'0000'0006},
                             {0x203, 0xF'C000'0800},
                             {0x20E, 0xBF00'0000},
                             {0x20F, 0xF'FF00'0800}}),
            (RangeList{{kOneMiB, 0xBF00'0000}, {4 * kOneGiB, 5 * kOneGiB}}));
  EXPECT_EQ(
      write_back_with({{0x2FF, 0xC06}, {0x200, 0x8000'0004}, {0x201, 0xF'8000'0800}, {0x203, 0xF'0000'0000}}),
      (RangeList{{kOneMiB, 2 * kOneGiB}, all[1]}));
  EXPECT_EQ(write_back_with({{0x2FF, 0xC00},
                             {0x200, 6},
                             {0x201, 0xF'0000'0800},
                             {0xC001'0010, 0x60'0000},
                             {0xC001'001D, 6 * kOneGiB}},
                            Maker::Amd),
            all);
  EXPECT_EQ(write_back_with({{0x2FF, 0xC00}}), all) << "blank";
  EXPECT_EQ(write_back_with({{0x2FF, 0}, {0x200, 6}, {0x201, 0xF'0000'0800}}), all) << "off";
}

}  // namespace
}  // namespace barecount
