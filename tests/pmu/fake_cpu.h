// A CPU made of CPUID leaves and MSRs. Every number here is from a manual, Linux or a real CPU's CPUID.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "host/events/event_data.h"
#include "kernel/core/pmu/drivers.h"

namespace barecount {

using Writes = std::vector<std::pair<uint32_t, uint64_t>>;

// An MSR that was not declared faults, and so does a write of a reserved bit.
class FakeCpu final : public CpuIo {
 public:
  FakeCpu(std::string_view vendor, uint32_t signature, uint32_t last_leaf);

  CpuidLeaf cpuid(uint32_t leaf, uint32_t subleaf) override;
  std::optional<uint64_t> read_msr(uint32_t msr) override;
  bool write_msr(uint32_t msr, uint64_t value) override;
  std::optional<uint64_t> read_pmc(uint32_t) override { return std::nullopt; }

  CpuidLeaf& leaf(uint32_t number, uint32_t subleaf = 0) { return leaves_[{number, subleaf}]; }
  void declare(uint32_t first, unsigned count, uint64_t writable, unsigned step = 1);
  void set_hypervisor(std::string_view signature);

  // These throw, with the reason, where the product fails.
  Pmu& pmu();
  CounterEvent event(std::string_view item);
  void program(const std::vector<std::pair<unsigned, std::string_view>>& pass);

  std::string why_no_pmu();
  std::string why_not(std::string_view item);
  std::string notes();

  std::map<uint32_t, uint64_t> msrs;
  Writes writes;
  unsigned accesses = 0;
  bool ignores_msrs = false;                    // As QEMU's TCG does.
  std::shared_ptr<const EventData> event_data;  // In place of the bundled tables.

 private:
  std::map<std::pair<uint32_t, uint32_t>, CpuidLeaf> leaves_;
  std::map<uint32_t, uint64_t> writable_;
  std::shared_ptr<PmuSlot> slot_;
  Pmu* pmu_ = nullptr;
};

inline constexpr unsigned kFixed0 = 32, kFixed1 = 33, kFixed2 = 34;

// `eax` and `edx` are leaf 0xA's.
FakeCpu architectural(uint32_t signature, uint32_t eax, uint32_t edx,
                      std::string_view vendor = "GenuineIntel");
FakeCpu amd_legacy(uint32_t signature, std::string_view vendor = "AuthenticAMD");
FakeCpu amd_extended(uint32_t signature, std::string_view vendor = "AuthenticAMD");
// `core` is leaf 0x1A's EAX.
FakeCpu alder_lake(uint32_t core);
FakeCpu arrow_lake(uint32_t core);
FakeCpu pentium3();
FakeCpu pentium4();
FakeCpu zen4();
// With the off-core and front-end registers.
FakeCpu with_second_registers(FakeCpu cpu);

inline FakeCpu core_duo() { return architectural(0x6E8, 0x0728'0201, 0); }
inline FakeCpu core2() { return architectural(0x1'0677, 0x0728'0202, 0x503); }
inline FakeCpu nehalem() { return architectural(0x1'06A5, 0x0730'0403, 0x603); }
inline FakeCpu skylake() { return architectural(0x5'06E3, 0x0730'0404, 0x603); }
inline FakeCpu ice_lake() { return architectural(0x7'06E5, 0x0830'0805, 0x8604); }
inline FakeCpu k7() { return amd_legacy(0x6A0); }
inline FakeCpu k8() { return amd_legacy(0x2'0FF2); }
inline FakeCpu phenom() { return amd_legacy(0x10'0F23); }
inline FakeCpu bulldozer() { return amd_extended(0x60'0F20); }
inline FakeCpu zen2() { return amd_extended(0x87'0F10); }

}  // namespace barecount
