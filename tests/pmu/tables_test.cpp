// Every code in the kernel's tables, against libpfm4's code for the event of that name.
#include "kernel/core/events/tables.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

#include "host/events/native.h"

namespace barecount {
namespace {

using enum Portable;

// The first of these names that a table has is the event there.
const std::map<Portable, std::string> kNativeNames{
    {Instructions, "INSTRUCTIONS_RETIRED RETIRED_INSTRUCTIONS instr_retired:NBOGUSNTAG:NBOGUSTAG"},
    {Cycles, "UNHALTED_CORE_CYCLES CYCLES_NOT_IN_HALT CPU_CLK_UNHALTED global_power_events:RUNNING"},
    {Branches,
     "BR_INST_RETIRED:ALL_BRANCHES BRANCH_INSTRUCTIONS_RETIRED RETIRED_BRANCH_INSTRUCTIONS "
     "branch_retired:MMNP:MMNM:MMTP:MMTM"},
    {Conditional,
     "BR_INST_RETIRED:COND BR_INST_RETIRED:CONDITIONAL BR_INST_RETIRED:JCC BR_CND_EXEC "
     "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS retired_branch_type:CONDITIONAL"},
    {Taken,
     "BR_INST_RETIRED:NEAR_TAKEN BR_INST_RETIRED:ALL_TAKEN_BRANCHES BR_INST_RETIRED:TAKEN "
     "RETIRED_TAKEN_BRANCH_INSTRUCTIONS branch_retired:MMTP:MMTM"},
    {Far, "BR_INST_RETIRED:FAR_BRANCH RETIRED_FAR_CONTROL_TRANSFERS"},
    {Loads,
     "MEM_INST_RETIRED:ALL_LOADS MEM_UOPS_RETIRED:ALL_LOADS MEM_INST_RETIRED:LOADS INST_RETIRED:LOADS "
     "MEM_UOP_RETIRED:ANY_LD LS_DISPATCH:LD_DISPATCH:LD_ST_DISPATCH LS_DISPATCH:LOADS:LOAD_OP_STORES "
     "front_end_event:NBOGUS"},
    {Stores,
     "MEM_INST_RETIRED:ALL_STORES MEM_UOPS_RETIRED:ALL_STORES MEM_INST_RETIRED:STORES INST_RETIRED:STORES "
     "MEM_UOP_RETIRED:ANY_ST LS_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH LS_DISPATCH:STORES:LOAD_OP_STORES "
     "front_end_event:NBOGUS"},
    {Uops,
     "skl::UOPS_RETIRED:RETIRE_SLOTS skx::UOPS_RETIRED:RETIRE_SLOTS UOPS_RETIRED:SLOTS uops_retired:NBOGUS "
     "UOPS_RETIRED:ANY RETIRED_UOPS RETIRED_OPS"},
    {FpInstructions,
     "X87_OPS_RETIRED:ANY INST_RETIRED:X87 FP_COMP_OPS_EXE:X87 UOPS_EXECUTED:X87 X87_COMP_OPS_EXE:ANY_AR "
     "RETIRED_MMX_AND_FP_INSTRUCTIONS:X87 RETIRED_FLOATING_POINT_INSTRUCTIONS:X87 "
     "RETIRED_MMX_FP_INSTRUCTIONS:X87 RETIRED_MMX_FP_INSTRUCTIONS:X87_INSTR execution_event:NBOGUS0"},
    {Flops,
     "FP_ARITH_INST_RETIRED:SCALAR FP_ARITH_INST_RETIRED:SCALAR_DOUBLE:SCALAR_SINGLE FP_COMP_OPS_EXE:X87 "
     "FP_COMP_OPS_EXE RETIRED_SSE_OPERATIONS:ALL RETIRED_SSE_OPS:ALL RETIRED_SSE_AVX_OPERATIONS:ALL "
     "RETIRED_SSE_AVX_FLOPS:ADD_SUB_FLOPS:MULT_FLOPS:DIV_FLOPS:MAC_FLOPS RETIRED_SSE_AVX_OPERATIONS:* "
     "DISPATCHED_FPU:OPS_ADD:OPS_MULTIPLY execution_event:NBOGUS0"},
    {Interrupts, "HW_INTERRUPTS:RECEIVED HW_INT_RCV INTERRUPTS_TAKEN INTERRUPT_TAKEN"},
    {Smis, "SMIS_RECEIVED SMI_RECEIVED"},
    {L1dReplacements,
     "L1D:REPLACEMENT L1D:REPL L1D_REPL DATA_CACHE_REFILLS:ALL "
     "DATA_CACHE_REFILLS_FROM_L2_OR_NORTHBRIDGE:GOOD "
     "ANY_DATA_CACHE_FILLS_FROM_SYSTEM:* DATA_CACHE_REFILLS_FROM_SYSTEM:*"},
    {L1dLoadMisses,
     "MEM_LOAD_RETIRED:L1_MISS MEM_LOAD_UOPS_RETIRED:L1_MISS MEM_LOAD_RETIRED:L1D_MISS "
     "MEM_UOP_RETIRED:LD_DCU_MISS replay_event:NBOGUS"},
    {L1dPrefetches,
     "L1D_PREFETCH:REQUESTS HW_PRE_REQ:L1D_MISS DATA_PREFETCHES:ATTEMPTED DATA_PREFETCHER:ATTEMPTED "
     "HARDWARE_PREFETCH_DATA_CACHE_FILLS:*"},
    {DtlbWalks,
     "DTLB_LOAD_MISSES:WALK_COMPLETED PAGE_WALKS:COUNT PAGE_WALKS:D_SIDE_WALKS "
     "glm::MEM_UOPS_RETIRED:DTLB_MISS_LOADS "
     "L1_DTLB_AND_L2_DTLB_MISS:ALL L1_DTLB_AND_L2_DTLB_MISS UNIFIED_TLB_MISS:4K_DATA:2M_DATA:1GB_DATA "
     "DTLB_MISS:ALL "
     "L1_DTLB_MISS:TLB_RELOAD_1G_L2_MISS:TLB_RELOAD_2M_L2_MISS:TLB_RELOAD_COALESCED_PAGE_MISS:TLB_RELOAD_4K_"
     "L2_MISS "
     "page_walk_type:DTMISS"},
    {BranchMisses,
     "MISPREDICTED_BRANCH_RETIRED BR_MISP_RETIRED:ALL_BRANCHES RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS "
     "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED mispred_branch_retired:BOGUS"},
    {CacheReferences,
     "LLC_REFERENCES LONGEST_LAT_CACHE:REFERENCE LONGEST_LAT_CACHE:REFERENCES "
     "REQUESTS_TO_L2:INSTRUCTIONS:DATA:TLB_WALK REQUESTS_TO_L2_GROUP1:*"},
    {CacheMisses,
     "LLC_MISSES LONGEST_LAT_CACHE:MISS L2_CACHE_MISS:INSTRUCTIONS:DATA:TLB_WALK "
     "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C:IC_FILL_MISS"},
    {RefCycles, "UNHALTED_REFERENCE_CYCLES P0_FREQ_CYCLES_NOT_IN_HALT:P0_FREQ_CYCLES"},
    {BusCycles,
     "CPU_CLK_UNHALTED:BUS CPU_CLK_UNHALTED:REF_P CPU_CLK_UNHALTED:REF_XCLK CPU_CLK_UNHALTED:REF_TSC_P "
     "CPU_CLK_UNHALTED:REF"},
    {FrontendStalls,
     "UOPS_ISSUED:STALLED_CYCLES UOPS_ISSUED:STALL_CYCLES DECODER_EMPTY UOPS_QUEUE_EMPTY OPS_QUEUE_EMPTY "
     "INSTRUCTION_PIPE_STALL:IC_STALL_DQ_EMPTY"},
    {BackendStalls,
     "UOPS_EXECUTED:STALL_CYCLES DISPATCH_STALLS INSTRUCTION_PIPE_STALL:IC_STALL_BACK_PRESSURE"},
    {L1iMisses,
     "ICACHE_64B:IFTAG_MISS ICACHE:MISSES L1I:MISSES L1I_MISSES INSTRUCTION_CACHE_MISSES "
     "32_BYTE_INSTRUCTION_CACHE_MISSES IC_TAG_HIT_MISS:IC_MISS"},
    {ItlbMisses,
     "ITLB_MISSES:WALK_COMPLETED ITLB:MISSES L1_ITLB_MISS_AND_L2_ITLB_MISS:ALL L1_ITLB_MISS_AND_L2_ITLB_MISS "
     "ITLB_MISS:ALL L1_ITLB_MISS_L2_ITLB_MISS:* page_walk_type:ITMISS"},
};

// Where another source overrules libpfm4, and the code that it gives.
const std::map<std::pair<Uarch, Portable>, uint64_t> kOverruled{
    {{Uarch::SandyBridge, Branches}, 0x00C4},        // The architectural code
    {{Uarch::SandyBridge, BranchMisses}, 0x00C5},    // The architectural code
    {{Uarch::Bonnell, Interrupts}, 0x00C8},          // Intel's perfmon files
    {{Uarch::KnightsLanding, DtlbWalks}, 0x4'0105},  // Intel's perfmon files
    {{Uarch::KnightsLanding, BusCycles}, 0x013C},    // The architectural code
    {{Uarch::Zen3, CacheReferences}, 0xFF60},        // Linux's events/amd/core.c
    {{Uarch::Zen4, L1dReplacements}, 0xFF44},        // Linux's pmu-events
};

// EVENT:* stands for all of its unit masks together, and TABLE::NAME keeps a name to one table.
std::optional<uint64_t> native_code(const std::string& table, const std::string& names) {
  std::istringstream words{names};
  for (std::string name; words >> name;) {
    if (name.starts_with(table + "::")) name.erase(0, table.size() + 2);
    if (name.ends_with(":*")) {
      name.resize(name.size() - 2);
      const NativeEvent event = native_events({table})[name];
      for (const std::string& umask : event.umasks) name += ":" + umask;
    }
    if (const auto native = encode_native(table, name)) return native->code;
  }
  return std::nullopt;
}

TEST(Tables, AgreeWithLibpfm4) {
  std::set<std::pair<Uarch, std::string>> tables;
  for (const KnownCpu& cpu : known_cpus()) {
    if (std::ranges::count(native_tables(), cpu.native.name) != 0) tables.emplace(cpu.uarch, cpu.native.name);
  }
  std::set<std::pair<Uarch, Portable>> checked, overruled;
  for (const auto& [uarch, table] : tables) {
    for (const PortableName& name : portable_names()) {
      const TableEntry* entry = find_entry(uarch, name.event);
      auto expected = entry != nullptr ? native_code(table, kNativeNames.at(name.event)) : std::nullopt;
      if (!expected) continue;
      if (const auto other = kOverruled.find({uarch, name.event}); other != kOverruled.end()) {
        EXPECT_NE(*expected, other->second) << table << " now agrees on " << name.name;
        expected = other->second;
        overruled.insert(other->first);
      } else {
        checked.emplace(uarch, name.event);
      }
      // libpfm4 has no ESCR addresses.
      const uint64_t compared = uarch == Uarch::NetBurst ? ~uint64_t{0xFFF} : UINT64_MAX;
      EXPECT_EQ(entry->code & compared, *expected & compared)
          << table << ": " << name.name << std::hex << " is " << *expected;
    }
  }

  std::cout << "Checked " << checked.size() << " codes. Not confirmed by libpfm4:\n";
  for (const CoreDesign& core : kCores) {
    const Uarch uarch = core.uarch;
    std::string names;
    bool any_checked = false;
    for (const PortableName& name : portable_names()) {
      any_checked |= checked.contains({uarch, name.event});
      if (find_entry(uarch, name.event) != nullptr && !checked.contains({uarch, name.event}))
        names += " " + std::string{name.name};
    }
    if (!names.empty() && !name_of(uarch).empty())
      std::cout << "  " << name_of(uarch) << ":" << (any_checked ? names : " all") << "\n";
  }
  for (const auto& [uarch, table] : tables) EXPECT_TRUE(checked.contains({uarch, Instructions})) << table;
  EXPECT_GE(tables.size(), 40);
  // A name that libpfm4 lacks is passed over, so a misspelt one would check nothing. Version 4.13 has these.
  EXPECT_GE(checked.size(), 519);
  EXPECT_EQ(overruled.size(), kOverruled.size());
}

TEST(Tables, NetBurstsTaggingEventsAgreeWithLibpfm4) {
  for (const auto& [event, name] : {std::pair{Loads, "uops_type:TAGLOADS"},
                                    {Stores, "uops_type:TAGSTORES"},
                                    {FpInstructions, "x87_FP_uop:ALL:TAG0"}}) {
    EXPECT_EQ(find_entry(Uarch::NetBurst, event)->tagger, native_code("netburst", name)) << name;
  }
}

}  // namespace
}  // namespace barecount
