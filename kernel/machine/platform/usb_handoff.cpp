// The registers are those of Linux's drivers/usb/host/pci-quirks.c.
#include "kernel/machine/platform/usb_handoff.h"

namespace barecount {
namespace {

constexpr uint32_t kFirmwareOwns = 1 << 16, kWeOwn = 1 << 24, kLegacySupport = 1;
constexpr uint64_t kTimeoutMilliseconds = 1000, kRegisterBytes = 0x10000;

class PciFunction {
 public:
  PciFunction(Board& board, uint32_t number) : board_(board), address_(0x8000'0000 | number << 8) {}

  uint32_t read(unsigned offset) { return board_.in(select(offset), 4); }
  void write(unsigned offset, unsigned bytes, uint32_t value) { board_.out(select(offset), bytes, value); }

  // Null unless the first BAR is memory and the device answers there.
  volatile uint32_t* map_registers(PhysicalMemory& memory) {
    constexpr uint32_t kMemoryEnabled = 2, kIsPort = 1, kIsWide = 4;
    const uint32_t bar = read(0x10);
    const uint64_t address = (bar & kIsWide ? uint64_t{read(0x14)} << 32 : 0) | (bar & ~0xFU);
    if (!(read(0x04) & kMemoryEnabled) || (bar & kIsPort) || address == 0) return nullptr;
    auto* const registers = reinterpret_cast<volatile uint32_t*>(
        memory.map({address, address + kRegisterBytes}, Caching::Device));
    return registers && registers[0] != UINT32_MAX ? registers : nullptr;
  }

 private:
  uint16_t select(unsigned offset) {
    board_.out(0xCF8, 4, address_ | (offset & 0xFC));
    return static_cast<uint16_t>(0xCFC + offset % 4);
  }

  Board& board_;
  uint32_t address_;
};

// In EHCI and xHCI, the first operational register holds Run/Stop in bit 0.
void stop(volatile uint32_t* registers) {
  volatile uint32_t& command = registers[(registers[0] & 0xFF) / 4];
  command = command & ~1U;
}

// Each of these returns whether the firmware let go.
bool take_xhci(Board& board, volatile uint32_t* registers) {
  constexpr uint32_t kReservedBits = 0x000E'1FEE, kClearEvents = 0xE000'0000;
  bool let_go = true;
  for (uint32_t at = 0, step = registers[4] >> 16; step != 0 && at + step + 1 < kRegisterBytes / 4;) {
    at += step;
    volatile uint32_t& capability = registers[at];
    step = capability >> 8 & 0xFF;
    if ((capability & 0xFF) != kLegacySupport) continue;
    capability = capability | kWeOwn;
    let_go = board.wait_until([&] { return !(capability & kFirmwareOwns); }, kTimeoutMilliseconds);
    if (!let_go) capability = capability & ~kFirmwareOwns;
    registers[at + 1] = (registers[at + 1] & kReservedBits) | kClearEvents;
    break;
  }
  stop(registers);
  return let_go;
}

bool take_ehci(Board& board, PciFunction& function, volatile uint32_t* registers) {
  bool let_go = true;
  unsigned at = registers[2] >> 8 & 0xFF;
  for (unsigned steps = 0; at >= 0x40 && steps < 64; ++steps, at = function.read(at) >> 8 & 0xFF) {
    if ((function.read(at) & 0xFF) != kLegacySupport) continue;
    function.write(at + 3, 1, 1);
    let_go = board.wait_until([&] { return !(function.read(at) & kFirmwareOwns); }, kTimeoutMilliseconds);
    if (!let_go) function.write(at + 2, 1, 0);
    function.write(at + 4, 4, 0);
    break;
  }
  stop(registers);
  return let_go;
}

bool take_ohci(Board& board, volatile uint32_t* registers) {
  constexpr unsigned kControl = 1, kCommand = 2, kInterruptEnable = 4, kInterruptDisable = 5;
  constexpr uint32_t kRoutedToSmm = 1 << 8, kRequestOwnership = 1 << 3, kOwnershipChange = 1 << 30;
  constexpr uint32_t kRemoteWakeup = 1 << 9;
  if (registers[kControl] & kRoutedToSmm) {
    registers[kInterruptEnable] = kOwnershipChange;
    registers[kCommand] = kRequestOwnership;
  }
  const bool let_go =
      board.wait_until([&] { return !(registers[kControl] & kRoutedToSmm); }, kTimeoutMilliseconds);
  registers[kInterruptDisable] = UINT32_MAX;
  registers[kControl] = registers[kControl] & kRemoteWakeup;
  return let_go;
}

void take(Board& board, PhysicalMemory& memory, PciFunction& function, UsbHandoff& done) {
  constexpr uint32_t kUhci = 0x0C0300, kOhci = 0x0C0310, kEhci = 0x0C0320, kXhci = 0x0C0330;
  const uint32_t kind = function.read(0x08) >> 8;
  if (kind == kUhci) {
    function.write(0xC0, 2, 0x8F00);
    ++done.controllers;
  }
  if (kind != kOhci && kind != kEhci && kind != kXhci) return;
  volatile uint32_t* const registers = function.map_registers(memory);
  if (!registers) return;
  const bool let_go = kind == kXhci   ? take_xhci(board, registers)
                      : kind == kEhci ? take_ehci(board, function, registers)
                                      : take_ohci(board, registers);
  ++done.controllers;
  if (!let_go) ++done.forced;
}

}  // namespace

UsbHandoff take_usb_from_firmware(Board& board, PhysicalMemory& memory) {
  constexpr uint32_t kDevices = 256 * 32, kHasMoreFunctions = 1 << 23;
  UsbHandoff done;
  for (uint32_t device = 0; device < kDevices; ++device) {
    PciFunction first{board, device * 8};
    if (first.read(0) == UINT32_MAX) continue;
    const unsigned functions = first.read(0x0C) & kHasMoreFunctions ? 8 : 1;
    for (unsigned index = 0; index < functions; ++index) {
      PciFunction function{board, device * 8 + index};
      take(board, memory, function, done);
    }
  }
  return done;
}

}  // namespace barecount
