#include "host/events/native.h"

#include <fmt/core.h>
#include <perfmon/pfmlib.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <memory>

#include "host/errors.h"
#include "kernel/core/cpu/microarchitecture.h"
#include "kernel/core/events/netburst_code.h"
#include "kernel/core/events/select.h"
#include "kernel/core/events/term.h"

namespace barecount {
namespace {

const std::map<std::string, pfm_pmu_info_t>& libpfm_tables() {
  static const auto tables = [] {
    // Otherwise libpfm4 encodes for the host's CPU alone.
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    unsetenv("LIBPFM_FORCE_PMU");
    if (const int error = pfm_initialize(); error != PFM_SUCCESS) {
      throw RunError(fmt::format("libpfm4 did not start: {}", pfm_strerror(error)));
    }
    std::map<std::string, pfm_pmu_info_t> found;
    for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; ++id) {
      pfm_pmu_info_t info{};
      if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &info) == PFM_SUCCESS) found[info.name] = info;
    }
    return found;
  }();
  return tables;
}

// libpfm4 does not say which ESCR takes an event. Linux's p4_event_bind_map.
struct EscrEvents {
  uint32_t msr;
  std::string_view names;
};
constexpr EscrEvents kEscrs[] = {
    {0x3A0, "BSQ_cache_reference"},
    {0x3A2, "IOQ_allocation FSB_data_activity global_power_events"},
    {0x3A4,
     "SSE_input_assist packed_SP_uop packed_DP_uop scalar_SP_uop scalar_DP_uop 64bit_MMX_uop "
     "128bit_MMX_uop x87_FP_uop x87_SIMD_moves_uop"},
    {0x3A8, "memory_cancel WC_buffer"},
    {0x3AA, "MOB_load_replay"},
    {0x3AC, "page_walk_type"},
    {0x3AE, "memory_complete load_port_replay store_port_replay"},
    {0x3B2, "BPU_fetch_request"},
    {0x3B6, "ITLB_reference"},
    {0x3B8, "instr_retired uops_retired mispred_branch_retired instr_completed"},
    {0x3BC, "uops_type"},
    {0x3C0, "tc_ms_xfer uop_queue_writes"},
    {0x3C2, "retired_mispred_branch_type retired_branch_type"},
    {0x3C4, "TC_deliver_mode TC_misc"},
    {0x3CA, "resource_stall"},
    {0x3CC, "branch_retired x87_assist machine_clear"},
};

// Nothing for the events that count tags, or whose ESCR is not one of a plain pair.
std::optional<uint32_t> escr_for(std::string_view event) {
  for (auto [msr, names] : kEscrs) {
    while (!names.empty()) {
      if (equal_ignoring_case(take_until(names, " "), event)) return msr;
    }
  }
  return std::nullopt;
}

// libpfm4 4.13 drops the event number from a few names that share an event with a fixed counter. What is left
// would name another fixed counter. The right codes are those of intel/perfmon.
uint64_t corrected_code(const std::string& table, std::string_view name, uint64_t code) {
  const std::string_view event = take_until(name, ":.");
  if (table == "spr" && equal_ignoring_case(event, "INST_RETIRED") && field(code, 15, 0) == 0x01C0)
    return code & ~uint64_t{0x100};
  if (field(code, 7, 0) != 0) return code;
  if (equal_ignoring_case(event, "TOPDOWN") && name.find('_') != std::string_view::npos) return code | 0xA4;
  if (equal_ignoring_case(event, "CPU_CLK_UNHALTED") && field(code, 15, 8) <= 1) return code | 0x3C;
  return code;
}

// Of libpfm4's TABLE::EVENT:UMASK:MODIFIER=VALUE.
std::string without_table_and_modifiers(std::string_view formatted) {
  formatted.remove_prefix(formatted.find("::") + 2);
  const size_t equals = formatted.find('=');
  return std::string{formatted.substr(0, equals == formatted.npos ? equals : formatted.rfind(':', equals))};
}

void add_events(const pfm_pmu_info_t& pmu, NativeEvents& events) {
  for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index)) {
    pfm_event_info_t info{};
    if (pfm_get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS) continue;
    NativeEvent& event = events[info.name];
    bool has_umask = false;
    for (int number = 0; number < info.nattrs; ++number) {
      pfm_event_attr_info_t attribute{};
      if (pfm_get_event_attr_info(index, number, PFM_OS_NONE, &attribute) == PFM_SUCCESS &&
          attribute.type == PFM_ATTR_UMASK) {
        event.umasks.emplace(attribute.name);
        has_umask = true;
      }
    }
    event.is_bare_on_some_cpu |= !has_umask;
  }
}

}  // namespace

const std::vector<std::string>& native_tables() {
  static const auto tables = [] {
    std::vector<std::string> names;
    for (const KnownCpu& cpu : known_cpus()) {
      const std::string name{cpu.native.name};
      if (libpfm_tables().contains(name) && std::ranges::count(names, name) == 0) names.push_back(name);
    }
    return names;
  }();
  return tables;
}

std::optional<NativeCode> encode_native(const std::string& table, std::string_view name) {
  if (!libpfm_tables().contains(table)) return std::nullopt;
  std::array<uint64_t, 8> words{};
  pfm_pmu_encode_arg_t result{};
  result.codes = words.data();
  result.count = words.size();
  char* formatted = nullptr;
  result.fstr = &formatted;
  std::string full = fmt::format("{}::{}", table, name);
  std::ranges::replace(full, '.', ':');
  if (pfm_get_os_event_encoding(full.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &result) != PFM_SUCCESS) {
    return std::nullopt;
  }
  const std::unique_ptr<char, void (*)(void*)> freed{formatted, std::free};

  if (!table.starts_with("netburst")) {
    return NativeCode{corrected_code(table, name, words[0] & ~select_bits::kControl),
                      result.count > 1 ? std::optional{words[1]} : std::nullopt, false,
                      without_table_and_modifiers(formatted)};
  }
  const auto msr = escr_for(take_until(name, ":."));
  return NativeCode{netburst::encode(msr.value_or(0), field(words[0], 31, 0), field(words[1], 31, 0)),
                    std::nullopt, !msr};
}

NativeEvents native_events(const std::vector<std::string>& tables) {
  NativeEvents events;
  for (const std::string& table : tables) add_events(libpfm_tables().at(table), events);
  return events;
}

}  // namespace barecount
