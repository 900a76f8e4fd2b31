#include "kernel/machine/arch/bios_disk.h"

extern "C" const uint8_t bios_call[], bios_call_end[];

namespace barecount {
namespace {

// Offsets in the segment. It is aligned, since DMA on old machines cannot cross 64 KiB. boot/bios_call.asm
// knows the first, and keeps its stack below that.
constexpr uint32_t kSegmentBytes = 0x10000;
constexpr uint16_t kRegisters = 0x7F00, kPacket = 0x7F80, kBuffer = 0x8000;
static_assert(kBuffer + kMostTransferBytes <= kSegmentBytes);

constexpr uint16_t kCheckExtensions = 0x4100, kRead = 0x4200, kWrite = 0x4300, kCarryFlag = 1;

struct AddressPacket {
  uint16_t size, sectors, offset, segment;
  uint64_t first;
};

}  // namespace

std::optional<uint32_t> BiosDisk::place_in(Range low_memory) {
  const uint64_t place = round_up(low_memory.begin + kPageBytes, kSegmentBytes);
  if (place + kSegmentBytes > low_memory.end) return std::nullopt;
  return static_cast<uint32_t>(place);
}

BiosDisk::BiosDisk(uint8_t drive, uint32_t place, KernelMap& map)
    : drive_(drive), place_(place), segment_(map.map({place, place + kSegmentBytes}, Caching::Memory)) {
  std::copy(+bios_call, +bios_call_end, segment_);
}

// Both kernels map low memory at its own address too.
BiosDisk::BiosRegisters BiosDisk::call(BiosRegisters registers) {
  registers.dx = drive_;
  __builtin_memcpy(segment_ + kRegisters, &registers, sizeof registers);
  reinterpret_cast<void (*)(uint32_t)>(uintptr_t{place_})(place_);
  __builtin_memcpy(static_cast<void*>(&registers), segment_ + kRegisters, sizeof registers);
  return registers;
}

Status BiosDisk::transfer(uint16_t function, uint64_t sector, size_t bytes) {
  if (!has_extensions_) {
    const BiosRegisters answer = call({.ax = kCheckExtensions, .bx = 0x55AA});
    has_extensions_ = !(answer.flags & kCarryFlag) && answer.bx == 0xAA55 && (answer.cx & 1);
  }
  if (!has_extensions_)
    return fail("the BIOS cannot address the stick by sector: set USB emulation to hard disk");

  // A stick that has been idle may fail its first command.
  unsigned error = 0;
  for (unsigned tries = 0; tries < 3; ++tries) {
    const AddressPacket packet{sizeof packet, static_cast<uint16_t>(bytes / kSectorBytes), kBuffer,
                               static_cast<uint16_t>(place_ >> 4), sector};
    __builtin_memcpy(segment_ + kPacket, &packet, sizeof packet);
    const BiosRegisters answer = call({.ax = function, .si = kPacket});
    if (!(answer.flags & kCarryFlag)) return Done{};
    error = answer.ax >> 8;
  }
  if (function == kRead) return fail("the BIOS could not read the stick (error ", Hex{error}, ')');
  return fail("the BIOS could not write (error ", Hex{error}, "): the stick may be write-protected");
}

// The buffer is wiped first, so that a read which moves nothing cannot pass for a read-back.
Status BiosDisk::read(uint64_t sector, std::span<char> bytes) {
  std::fill_n(segment_ + kBuffer, bytes.size(), 0);
  TRY(transfer(kRead, sector, bytes.size()));
  __builtin_memcpy(bytes.data(), segment_ + kBuffer, bytes.size());
  return Done{};
}

Status BiosDisk::write(uint64_t sector, std::span<const char> bytes) {
  __builtin_memcpy(segment_ + kBuffer, bytes.data(), bytes.size());
  return transfer(kWrite, sector, bytes.size());
}

}  // namespace barecount
