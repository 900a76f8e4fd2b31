#include "host/model/tcg.h"

#include <fmt/core.h>

#include <array>
#include <string_view>

#include "host/errors.h"

namespace barecount::model {
namespace {

// Intel SDM vol. 3A, "First Instruction Executed". GDB cannot restore this base of CS, so the test runs in
// the firmware's ROM.
constexpr uint64_t kResetCodeBase = 0xFFFF'0000, kResetIp = 0xFFF0;

// These mean the same in real mode and in long mode. CX, SI and DI are 0 after a reset, as is the RAM there.
// clang-format off
constexpr std::array<uint8_t, 14> kTestCode{
    0xB1, 0x03,  //       mov cl, 3
    0xF3, 0xAC,  //       rep lodsb
    0xB1, 0x05,  //       mov cl, 5
    0xFE, 0xC9,  // turn: dec cl       It crosses a page.
    0x75, 0xFC,  //       jnz turn
    0xAA,        //       stosb
    0x90,        //       nop
    0xEB, 0xFE,  //       jmp $
};
// clang-format on
constexpr uint64_t kStartIp = 0xF000 - 7, kAfterStoreIp = kStartIp + 11, kEndIp = kStartIp + 12;
constexpr uint64_t kTestAddress = kResetCodeBase + kStartIp, kStoredAddress = 0;

void require(bool holds, std::string_view assumption) {
  if (holds) return;
  throw RunError{fmt::format(
      "this QEMU fails the model's test that {}. Give --qemu another: 7.2, 10.0 and 11.1 are known to work",
      assumption)};
}

// GDB's `continue` has no time limit, and a QEMU that misses the stop spins at the code's end.
bool stops_at(Gdb& gdb, GuestStop::Cause cause, uint64_t ip) {
  constexpr int kMostMilliseconds = 30'000;
  int waited = 0;
  return gdb.resume([&] { return ++waited > kMostMilliseconds; }).cause == cause &&
         gdb.read_registers().rip == ip;
}

void run_to_store(Gdb& gdb, SharedState& shared, Registers start, const Instrumentation& wanted) {
  start.rip = kStartIp;
  gdb.write_registers(start);
  shared.wanted = wanted;
  drop_translations(gdb, shared, kTestAddress);
  require(stops_at(gdb, GuestStop::Cause::Watchpoint, kAfterStoreIp),
          "a watchpoint stops the guest just after the write");
  require(!shared.is_drop_requested, "a plugin can have all translations dropped");
}

}  // namespace

// Only the plugin can ask QEMU for that, and it is called only for code that has no translation. A write
// takes away that of the next instruction.
void drop_translations(Gdb& gdb, SharedState& shared, uint64_t next_instruction) {
  shared.is_drop_requested = true;
  const auto first_byte = gdb.read<std::byte>(next_instruction);
  gdb.write_memory(next_instruction, {&first_byte, 1});
}

void test_tcg(Gdb& gdb, SharedState& shared) {
  const Registers at_reset = gdb.read_registers();
  require(at_reset.rip == kResetIp, "GDB's stub shows a CPU at its reset vector");
  const auto firmware = gdb.read<std::array<std::byte, kTestCode.size()>>(kTestAddress);
  gdb.write_memory(kTestAddress, std::as_bytes(std::span{kTestCode}));
  shared.kernel_start = kTestAddress;
  shared.kernel_end = kTestAddress + kTestCode.size();

  // The first run leaves translations that count nothing.
  gdb.set_watchpoint(kStoredAddress);
  run_to_store(gdb, shared, at_reset, {.anything = false});
  run_to_store(gdb, shared, at_reset, {.kernel = true, .taken = true});
  gdb.clear_watchpoint(kStoredAddress);

  gdb.set_breakpoint(kResetCodeBase + kEndIp);
  require(stops_at(gdb, GuestStop::Cause::Breakpoint, kEndIp), "a breakpoint stops the guest");
  gdb.clear_breakpoint(kResetCodeBase + kEndIp);

  const Tally counted = shared.kernel.total();
  require(counted[Work::Instruction] == 3 + 5 * 2 + 2, "a plugin sees each instruction once");
  require(counted[Work::TakenConditional] == 4, "a plugin sees each block start");
  require(counted[Work::Load] == 1 && counted[Work::Store] == 1, "a plugin sees each access to memory");

  gdb.write_memory(kTestAddress, firmware);
  gdb.write_registers(at_reset);
  shared.kernel_start = shared.kernel_end = 0;
  shared.kernel_seen = false;
  shared.wanted = {.anything = false};
  shared.kernel.times = {};
}

}  // namespace barecount::model
