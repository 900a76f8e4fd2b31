// The local APIC in both modes. Offsets and bits are those of the SDM, vol. 3A, "Local Vector Table".
#include <gtest/gtest.h>

#include <map>

#include "kernel/machine/platform/acpi.h"
#include "kernel/machine/platform/local_apic.h"

namespace barecount {
namespace {

struct FakeBoard final : CpuIo, PhysicalMemory {
  CpuidLeaf cpuid(uint32_t, uint32_t) override { return {.edx = features}; }
  std::optional<uint64_t> read_pmc(uint32_t) override { return std::nullopt; }

  std::optional<uint64_t> read_msr(uint32_t msr) override {
    if (msrs.contains(msr)) return msrs[msr];
    ADD_FAILURE() << "#GP on MSR " << std::hex << msr;
    return std::nullopt;
  }

  bool write_msr(uint32_t msr, uint64_t value) override {
    if (read_msr(msr)) msrs[msr] = value;
    return true;
  }

  uint8_t* map(Range range, Caching caching) override {
    EXPECT_EQ(range.begin, 0xFEE0'0000U);
    EXPECT_EQ(caching, Caching::Device);
    was_mapped = true;
    return reinterpret_cast<uint8_t*>(page.data());
  }

  uint32_t features = 1 << 9;
  std::map<uint32_t, uint64_t> msrs;
  std::array<uint32_t, 1024> page{};
  bool was_mapped = false;
};

TEST(Silence, MasksEveryEntryButAnSmisInX2ApicMode) {
  FakeBoard board;
  board.msrs = {{0x1B, 0xFEE0'0D00}, {0x803, 0x6'0015}, {0x82F, 0xF2},  {0x832, 0x2'0020},
                {0x833, 0x200},      {0x834, 0x400},    {0x835, 0x700}, {0x836, 0x400},
                {0x837, 0xFE},       {0x838, 1'000'000}};
  LocalApic apic{board, board};
  apic.silence();
  const std::map<uint32_t, uint64_t> expected{
      {0x1B, 0xFEE0'0D00}, {0x803, 0x6'0015}, {0x82F, 0x1'00F2}, {0x832, 0x3'0020}, {0x833, 0x200},
      {0x834, 0x1'0400},   {0x835, 0x1'0700}, {0x836, 0x1'0400}, {0x837, 0x1'00FE}, {0x838, 0}};
  EXPECT_EQ(board.msrs, expected);
  EXPECT_FALSE(board.was_mapped);
}

TEST(Silence, TouchesOnlyTheEntriesThatExistInXApicMode) {
  FakeBoard board;
  board.msrs = {{0x1B, 0xFEE0'0900}};
  board.page[0x30 / 4] = 0x8004'0010;  // Five entries, and AMD's extended registers.
  board.page[0x400 / 4] = 0x2'0000;
  board.page[0x510 / 4] = 0x200;
  LocalApic{board, board}.silence();
  for (const unsigned offset : {0x320U, 0x340U, 0x350U, 0x360U, 0x370U, 0x500U})
    EXPECT_EQ(board.page[offset / 4], 0x1'0000U) << offset;
  for (const unsigned offset : {0x2F0U, 0x330U, 0x520U}) EXPECT_EQ(board.page[offset / 4], 0U) << offset;
  EXPECT_EQ(board.page[0x510 / 4], 0x200U);
}

TEST(Silence, AStartedCoreGetsTheBootCoresThermalSmi) {
  FakeBoard boot, started;
  boot.msrs = {{0x1B, 0xFEE0'0D00}, {0x803, 0x6'0015}, {0x833, 0x200}};
  started.msrs = {{0x1B, 0xFEE0'0C00}, {0x80F, 0xFF}, {0x833, 0x1'0000}};
  LocalApic boot_apic{boot, boot};
  LocalApic{started, started}.set_thermal_smi(boot_apic.thermal_smi().value());
  EXPECT_EQ(started.msrs[0x833], 0x200U);
  EXPECT_EQ(started.msrs[0x80F], 0x1FFU);

  boot.msrs[0x833] = 0xFA;
  EXPECT_FALSE(boot_apic.thermal_smi());
  boot.msrs = {{0x803, 0x4'0011}};  // A P6 has no such entry.
  EXPECT_FALSE(boot_apic.thermal_smi());
}

TEST(Silence, LeavesACpuWithNoApicAlone) {
  FakeBoard board;
  board.features = 0;
  LocalApic apic{board, board};
  apic.silence();
  EXPECT_EQ(apic.mode(), "none");
  EXPECT_FALSE(board.was_mapped);
}

TEST(Cores, FollowTheBootCoreInTheMadtsOrder) {
  std::vector<uint8_t> madt(44);
  madt.insert(madt.end(), {0, 8,  0, 4, 1, 0, 0, 0,                          // enabled
                           0, 8,  1, 2, 1, 0, 0, 0,                          // the boot core
                           0, 8,  2, 6, 0, 0, 0, 0,                          // disabled
                           1, 4,  0, 0,                                      // no core
                           9, 16, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 3, 0, 0, 0,  // x2APIC ID 256
                           0, 0});                                           // damaged
  ApicIds ids;
  ids.push_back(2);
  add_cores(madt, ids);
  EXPECT_EQ(std::vector(ids.begin(), ids.end()), (std::vector<uint32_t>{2, 4, 256}));
}

}  // namespace
}  // namespace barecount
