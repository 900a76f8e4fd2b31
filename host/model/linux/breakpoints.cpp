#include "host/model/linux/breakpoints.h"

#include <Zydis/Zydis.h>
#include <fmt/core.h>

#include <array>

#include "host/errors.h"
#include "host/model/linux/symbols.h"
#include "host/model/linux/trampolines.h"
#include "host/model/session.h"

namespace barecount::model {
namespace {

// Debian's kernel is paravirtualised, so its PMU drivers reach the CPU through these functions alone.
struct Accessor {
  const char* function;
  ZydisMnemonic instruction;
  EmulatedInstruction access;
};
constexpr Accessor kAccessors[] = {
    {"native_cpuid", ZYDIS_MNEMONIC_CPUID, EmulatedInstruction::Cpuid},
    {"native_read_msr", ZYDIS_MNEMONIC_RDMSR, EmulatedInstruction::ReadMsr},
    {"native_read_msr_safe", ZYDIS_MNEMONIC_RDMSR, EmulatedInstruction::ReadMsr},
    {"native_write_msr", ZYDIS_MNEMONIC_WRMSR, EmulatedInstruction::WriteMsr},
    {"native_write_msr_safe", ZYDIS_MNEMONIC_WRMSR, EmulatedInstruction::WriteMsr},
    {"native_read_pmc", ZYDIS_MNEMONIC_RDPMC, EmulatedInstruction::ReadPmc},
};

constexpr const char *kIdentify = "identify_cpu", *kStartDriver = "init_hw_perf_events";
constexpr const char *kInterruptTable = "idt_table", *kSyscallEntry = "entry_SYSCALL_64",
                     *kReturnToUser = "swapgs_restore_regs_and_return_to_usermode";

// Only a Pentium 4 runs this.
constexpr const char* kUnusedFunction = "p4_hw_config";

constexpr uint64_t kUpperHalf = 0xFFFF'8000'0000'0000;

class LinuxBreakpoints {
 public:
  LinuxBreakpoints(Gdb& gdb, Session& session, const LinuxSymbols& symbols)
      : gdb_(gdb), session_(session), symbols_(symbols) {}

  // Linux uses the accessors at every switch of tasks, and KVM at every entry to its guest, mostly for other
  // registers than the PMU's.
  [[noreturn]] void run(const std::optional<KernelSymbols>& guest) {
    start_driver();
    if (guest) session_.observe_guest(*guest);
    Trampolines trampolines{gdb_, address(kUnusedFunction)};
    std::map<uint64_t, std::pair<uint64_t, EmulatedInstruction>> originals;
    for (const Accessor& accessor : kAccessors) {
      // The driver uses these only as it starts.
      if (std::string_view{accessor.function}.ends_with("_safe")) continue;
      const bool is_msr =
          accessor.access == EmulatedInstruction::ReadMsr || accessor.access == EmulatedInstruction::WriteMsr;
      for (const uint64_t function : symbols_.at(accessor.function)) {
        const uint64_t site = find_instruction(function, accessor, true);
        originals[trampolines.add(function, site, is_msr ? session_.pmu_msrs() : std::set<uint32_t>{})] = {
            site, accessor.access};
      }
    }
    for (;;) {
      const unsigned core = session_.resume();
      Registers registers = gdb_.read_registers();
      const auto original = originals.find(registers.rip);
      if (original == originals.end()) continue;  // The guest has read the same address of its own.
      registers.rip = original->second.first;     // Linux's table of exceptions has that one.
      session_.answer(core, original->second.second, registers);
    }
  }

 private:
  using Sites = std::map<uint64_t, EmulatedInstruction>;

  // Runs until Linux has identified the CPU and started its PMU driver.
  void start_driver() {
    run_to(address(kIdentify), {});
    Sites all = find_sites(), cpuid = all;
    std::erase_if(cpuid, [](const auto& site) { return site.second != EmulatedInstruction::Cpuid; });
    run_to(return_address(), cpuid);

    run_to(address(kStartDriver), {});
    session_.observe(kernel_symbols());
    run_to(return_address(), all);
  }

  uint64_t address(const char* symbol) const { return symbols_.at(symbol).front(); }

  // For a guest that stands at a function's first instruction.
  uint64_t return_address() { return gdb_.read<uint64_t>(gdb_.read_registers().rsp); }

  // Answers at `sites` on the way. Everything else goes to TCG, which ignores the MSRs that it lacks.
  void run_to(uint64_t goal, const Sites& sites) {
    gdb_.set_breakpoint(goal);
    for (const auto& site : sites) gdb_.set_breakpoint(site.first);
    for (;;) {
      const unsigned core = session_.resume();
      const Registers registers = gdb_.read_registers();
      if (registers.rip == goal) break;
      if (const auto site = sites.find(registers.rip); site != sites.end())
        session_.answer(core, site->second, registers);
    }
    gdb_.clear_breakpoint(goal);
    for (const auto& site : sites) gdb_.clear_breakpoint(site.first);
  }

  uint64_t find_instruction(uint64_t function, const Accessor& accessor, bool will_move = false) {
    const auto code = gdb_.read<std::array<uint8_t, 128>>(function);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    for (size_t offset = 0; ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
             &decoder, nullptr, code.data() + offset, code.size() - offset, &decoded));
         offset += decoded.length) {
      if (decoded.mnemonic == accessor.instruction) return function + offset;
      if (will_move && (decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0)
        throw RunError{fmt::format("the model cannot move the start of this kernel's {}", accessor.function)};
    }
    throw RunError{fmt::format("this kernel's {} has no {}", accessor.function,
                               ZydisMnemonicGetString(accessor.instruction))};
  }

  Sites find_sites() {
    Sites sites;
    for (const Accessor& accessor : kAccessors) {
      for (const uint64_t copy : symbols_.at(accessor.function))
        sites[find_instruction(copy, accessor)] = accessor.access;
    }
    return sites;
  }

  // Intel SDM vol. 3A, "64-Bit Mode IDT".
  KernelSymbols kernel_symbols() {
    struct Gate {
      uint16_t low, selector, attributes, middle;
      uint32_t high, reserved;
    };
    KernelSymbols map{.start = kUpperHalf, .end = UINT64_MAX, .syscall_entry = address(kSyscallEntry)};
    map.awaits_overflows = false;
    map.return_to_user = address(kReturnToUser);
    for (size_t vector = 0; vector < map.vectors.size(); ++vector) {
      const auto gate = gdb_.read<Gate>(address(kInterruptTable) + vector * sizeof(Gate));
      map.vectors[vector] = uint64_t{gate.high} << 32 | uint64_t{gate.middle} << 16 | gate.low;
    }
    return map;
  }

  Gdb& gdb_;
  Session& session_;
  const LinuxSymbols& symbols_;
};

LinuxSymbols symbols_of(const std::filesystem::path& kernel) {
  std::vector<std::string> names{kIdentify,     kStartDriver,  kInterruptTable,
                                 kSyscallEntry, kReturnToUser, kUnusedFunction};
  for (const Accessor& accessor : kAccessors) names.emplace_back(accessor.function);
  return find_symbols(kernel, names);
}

}  // namespace

BreakpointHandler linux_breakpoints(const std::filesystem::path& kernel,
                                    const std::optional<KernelSymbols>& guest) {
  return [symbols = symbols_of(kernel), guest](Gdb& gdb, Session& session) {
    LinuxBreakpoints{gdb, session, symbols}.run(guest);
  };
}

}  // namespace barecount::model
