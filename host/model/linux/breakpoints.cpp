#include "host/model/linux/breakpoints.h"

#include <Zydis/Zydis.h>
#include <fmt/core.h>

#include <array>

#include "host/errors.h"
#include "host/model/linux/symbols.h"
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
// Linux calls these, on any CPU, as the first hardware event is opened and as the last is closed.
constexpr const char *kFirstEvent = "reserve_ds_buffers", *kLastEvent = "release_ds_buffers";
constexpr const char *kInterruptTable = "idt_table", *kSyscallEntry = "entry_SYSCALL_64",
                     *kReturnToUser = "swapgs_restore_regs_and_return_to_usermode";

constexpr uint64_t kUpperHalf = 0xFFFF'8000'0000'0000;

class LinuxBreakpoints {
 public:
  LinuxBreakpoints(Gdb& gdb, Session& session, const LinuxSymbols& symbols)
      : gdb_(gdb), session_(session), symbols_(symbols) {}

  [[noreturn]] void run() {
    run_to(address(kIdentify), {});
    Sites all = find_sites(), cpuid = all, registers = all;
    std::erase_if(cpuid, [](const auto& site) { return site.second != EmulatedInstruction::Cpuid; });
    std::erase_if(registers, [](const auto& site) { return site.second == EmulatedInstruction::Cpuid; });
    run_to(return_address(), cpuid);

    run_to(address(kStartDriver), {});
    session_.observe(kernel_symbols());
    run_to(return_address(), all);
    for (;;) {
      run_to(address(kFirstEvent), {});
      run_to(address(kLastEvent), registers);
    }
  }

 private:
  using Sites = std::map<uint64_t, EmulatedInstruction>;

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

  uint64_t find_instruction(uint64_t function, const Accessor& accessor) {
    const auto code = gdb_.read<std::array<uint8_t, 128>>(function);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    for (size_t offset = 0; ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
             &decoder, nullptr, code.data() + offset, code.size() - offset, &decoded));
         offset += decoded.length) {
      if (decoded.mnemonic == accessor.instruction) return function + offset;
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

}  // namespace

BreakpointHandler linux_breakpoints(const std::filesystem::path& kernel) {
  std::vector<std::string> names{kIdentify,       kStartDriver,  kFirstEvent,  kLastEvent,
                                 kInterruptTable, kSyscallEntry, kReturnToUser};
  for (const Accessor& accessor : kAccessors) names.emplace_back(accessor.function);
  return [symbols = find_symbols(kernel, names)](Gdb& gdb, Session& session) {
    LinuxBreakpoints{gdb, session, symbols}.run();
  };
}

}  // namespace barecount::model
