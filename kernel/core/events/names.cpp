#include "kernel/core/events/names.h"

#include <algorithm>

#include "kernel/core/base/text.h"
#include "kernel/core/events/event_list.h"

namespace barecount {
namespace {

using enum Portable;

// clang-format off
constexpr PortableName kNames[] = {
    {Instructions, "instructions", "instruction", "Instructions retired; a rep instruction is one", {"PAPI_TOT_INS"}},
    {Cycles, "cycles", "cycle", "Core clock cycles", {"cpu-cycles", "PAPI_TOT_CYC"}},
    {Branches, "branches", "branch", "Branches retired, system calls included",
     {"branch-instructions", "branch-loads", "PAPI_BR_INS"}},
    {Conditional, "conditional-branches", "conditional-branch", "Conditional branches retired, taken or not",
     {"PAPI_BR_CN"}},
    {Taken, "taken-branches", "taken-branch", "Taken branches retired"},
    {Far, "far-branches", "far-branch", "Far transfers retired, such as system calls"},
    {Loads, "loads", "load", "Instructions that read memory", {"L1-dcache-loads", "dTLB-loads", "PAPI_LD_INS"}},
    {Stores, "stores", "store", "Instructions that write memory", {"L1-dcache-stores", "dTLB-stores", "PAPI_SR_INS"}},
    {Uops, "uops", "uop", "Micro-operations retired"},
    {FpInstructions, "fp-instructions", "floating-point", "x87 instructions retired, moves included", {"PAPI_FP_INS"}},
    {Flops, "flops", "floating-point arithmetic", "Floating-point arithmetic operations", {"PAPI_FP_OPS"}},
    {Interrupts, "interrupts", "interrupt", "Hardware interrupts received", {"PAPI_HW_INT"}},
    {Smis, "smis", "SMI", "System management interrupts received"},
    {L1dReplacements, "l1d-replacements", "L1D replacement", "Lines brought into the L1 data cache",
     {"L1-dcache-load-misses", "PAPI_L1_DCM"}},
    {L1dLoadMisses, "l1d-load-misses", "L1D load-miss", "Retired loads that missed the L1 data cache"},
    {L1dPrefetches, "l1d-prefetches", "L1D prefetch", "Requests of the L1 data cache's prefetchers",
     {"L1-dcache-prefetches"}},
    {DtlbWalks, "dtlb-walks", "DTLB walk", "Page walks for data", {"dTLB-load-misses", "PAPI_TLB_DM"}},
    {BranchMisses, "branch-misses", "mispredicted-branch", "Mispredicted branches retired",
     {"branch-load-misses", "PAPI_BR_MSP"}},
    {CacheReferences, "cache-references", "cache-reference", "Requests to the last-level cache (AMD: the L2)"},
    {CacheMisses, "cache-misses", "cache-miss", "Misses in the last-level cache (AMD: the L2)"},
    {RefCycles, "ref-cycles", "reference-cycle", "Cycles at the time-stamp counter's rate", {"PAPI_REF_CYC"}},
    {BusCycles, "bus-cycles", "bus-cycle", "Cycles of the bus or crystal clock"},
    {FrontendStalls, "stalled-cycles-frontend", "front-end stall", "Cycles in which the front end delivered nothing",
     {"idle-cycles-frontend"}},
    {BackendStalls, "stalled-cycles-backend", "back-end stall", "Cycles in which the back end took nothing",
     {"idle-cycles-backend"}},
    {L1iMisses, "L1-icache-load-misses", "L1I miss", "Misses in the L1 instruction cache"},
    {ItlbMisses, "iTLB-load-misses", "ITLB miss", "Page walks for instructions"},
};

constexpr std::string_view kPerfCaches[] = {"L1-dcache", "L1-icache", "l1d", "l1i", "LLC", "dTLB", "iTLB", "branch", "node"};
constexpr std::string_view kPerfAccesses[] = {
    "-loads", "-load-misses", "-stores", "-store-misses", "-prefetches", "-prefetch-misses", "-misses"};
// Patterns: the names of Linux's events/intel/core.c, perf's other software events and usual tracepoints, and the
// presets of PAPI's papiStdEventDefs.h.
constexpr std::string_view kUnmapped =
    "slots topdown-* tx-* el-* cycles-t cycles-ct mem-loads mem-loads-aux mem-stores cgroup-switches dummy bpf-output "
    "sched:* syscalls:* raw_syscalls:* irq:* irq_vectors:* nmi:* exceptions:* signal:* timer:* kmem:* kvm:* block:* "
    "PAPI_L?_?C? PAPI_L?_LDM PAPI_L?_STM PAPI_CA_??? PAPI_TLB_?? PAPI_BTAC_M PAPI_PRF_DM PAPI_??U_IDL PAPI_CSR_??? "
    "PAPI_MEM_?CY PAPI_??L_?CY PAPI_BR_??? PAPI_???_INS PAPI_TOT_IIS PAPI_RES_STL PAPI_FP_STAL PAPI_?P_OPS PAPI_VEC_?P";
constexpr std::string_view kPerfSoftware[] = {
    "cpu-clock", "task-clock", "page-faults", "faults", "minor-faults", "major-faults", "context-switches", "cs",
    "cpu-migrations", "migrations", "alignment-faults", "emulation-faults", "duration_time", "user_time", "system_time"};
// clang-format on

constexpr bool is_in_order() {
  size_t index = 0;
  for (const PortableName& name : kNames) {
    if (static_cast<size_t>(name.event) != index++) return false;
  }
  return index == static_cast<size_t>(ItlbMisses) + 1;
}
static_assert(is_in_order());

bool is_among(std::string_view name, std::span<const std::string_view> names) {
  return !name.empty() && std::any_of(names.begin(), names.end(), [&](std::string_view other) {
    return equal_ignoring_case(name, other);
  });
}

}  // namespace

std::span<const PortableName> portable_names() { return kNames; }
const PortableName& about(Portable event) { return kNames[static_cast<size_t>(event)]; }

std::string_view name_of(std::optional<Portable> event) { return event ? about(*event).name : ""; }

std::optional<Portable> find_portable(std::string_view name) {
  for (const PortableName& known : kNames) {
    if (equal_ignoring_case(name, known.name) || is_among(name, known.aliases)) return known.event;
  }
  return std::nullopt;
}

bool is_unmapped_name(std::string_view name) {
  for (std::string_view patterns = kUnmapped; !patterns.empty();) {
    if (matches_pattern(take_until(patterns, " "), name)) return true;
  }
  return std::any_of(std::begin(kPerfCaches), std::end(kPerfCaches), [&](std::string_view cache) {
    return equal_ignoring_case(name.substr(0, cache.size()), cache) &&
           is_among(name.substr(cache.size()), kPerfAccesses);
  });
}

bool is_perf_software_name(std::string_view name) { return is_among(name, kPerfSoftware); }

}  // namespace barecount
