#include "kernel/machine/platform/power.h"

#include <array>

namespace barecount {
namespace {

// ACPI Specification 6.5, table 5.9, "FADT Format".
constexpr size_t kPm1aControlBlock = 64, kPm1bControlBlock = 68, kFadtFlags = 112, kResetRegister = 116,
                 kResetValue = 128;

void await_effect(Board& board) {
  board.wait_until([] { return false; }, 500);
}

void write_reset_register(Board& board, PhysicalMemory& memory, Bytes fadt) {
  constexpr uint32_t kResetRegisterSupported = 1 << 10;
  constexpr uint8_t kSystemMemory = 0, kSystemIo = 1;
  const auto value = read_at<uint8_t>(fadt, kResetValue);
  if (!value || !(*read_at<uint32_t>(fadt, kFadtFlags) & kResetRegisterSupported)) return;
  const uint8_t space = fadt[kResetRegister];
  const uint64_t address = *read_at<uint64_t>(fadt, kResetRegister + 4);
  if (space == kSystemIo) board.out(static_cast<uint16_t>(address), 1, *value);
  if (volatile uint8_t* const byte =
          space == kSystemMemory ? memory.map({address, address + 1}, Caching::Device) : nullptr)
    *byte = *value;
  await_effect(board);
}

// The first two items of Name(_S5_, Package(){...}), which are constants. Section 20.2, "AML Grammar".
std::optional<std::array<uint8_t, 2>> soft_off_types(Bytes dsdt) {
  constexpr std::string_view kNameAndPackage = "_S5_\x12";
  constexpr uint8_t kOneOp = 0x01, kBytePrefix = 0x0A, kWordPrefix = 0x0B, kDWordPrefix = 0x0C;
  size_t at = as_text(dsdt).find(kNameAndPackage);
  if (at == std::string_view::npos) return std::nullopt;
  const auto byte = [&](size_t offset) { return read_at<uint8_t>(dsdt, offset).value_or(0xFF); };
  at += kNameAndPackage.size();
  at += 1U + (byte(at) >> 6) + 1;  // The package's length, and its number of items.
  std::array<uint8_t, 2> types{};
  for (uint8_t& type : types) {
    const uint8_t opcode = byte(at++);
    const unsigned bytes = opcode == kBytePrefix    ? 1
                           : opcode == kWordPrefix  ? 2
                           : opcode == kDWordPrefix ? 4
                                                    : 0;
    if (bytes == 0 && opcode > kOneOp) return std::nullopt;
    type = bytes == 0 ? opcode : byte(at);
    at += bytes;
  }
  return types;
}

}  // namespace

// The last two are as in Linux's arch/x86/kernel/reboot.c.
void reset_machine(Board& board, PhysicalMemory& memory, Bytes fadt) {
  constexpr uint16_t kResetControl = 0xCF9, kKeyboardCommand = 0x64;
  constexpr uint8_t kSystemReset = 2, kResetCpu = 4, kPulseResetLine = 0xFE;
  write_reset_register(board, memory, fadt);
  board.out(kResetControl, 1, kSystemReset);
  board.out(kResetControl, 1, kSystemReset | kResetCpu);
  await_effect(board);
  board.out(kKeyboardCommand, 1, kPulseResetLine);
  await_effect(board);
}

// Section 4.8.3.2.1, "PM1 Control Registers".
void power_off(Board& board, Bytes fadt, Bytes dsdt) {
  constexpr uint32_t kSleepTypeShift = 10, kSleepType = 7 << kSleepTypeShift, kSleepEnable = 1 << 13;
  const auto types = soft_off_types(dsdt);
  if (!types) return;
  for (const auto& [field, type] :
       {std::pair{kPm1aControlBlock, (*types)[0]}, {kPm1bControlBlock, (*types)[1]}}) {
    const auto port = static_cast<uint16_t>(read_at<uint32_t>(fadt, field).value_or(0));
    if (port == 0) continue;
    const uint32_t wanted = uint32_t{type} << kSleepTypeShift & kSleepType;
    board.out(port, 2, (board.in(port, 2) & ~kSleepType) | wanted | kSleepEnable);
  }
  await_effect(board);
}

}  // namespace barecount
