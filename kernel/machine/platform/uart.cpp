#include "kernel/machine/platform/uart.h"

namespace barecount {
namespace {

enum Register : unsigned { kData, kInterruptEnable, kFifoControl, kLineControl, kModemControl, kLineStatus };

constexpr unsigned kDivisorLatch = 0x80, kEightBitsNoParity = 0x03, kFifoEnable = 0x01, kDtrAndRts = 0x03;

struct [[gnu::packed]] GenericAddress {
  uint8_t space, bits, bit_offset, access_size;
  uint64_t address;
};

}  // namespace

// The fields are those of Linux's acpi_table_spcr, and the speeds those of drivers/acpi/spcr.c.
std::optional<UartPlace> console_in(Bytes spcr) {
  constexpr uint8_t kMemorySpace = 0, kPortSpace = 1;
  constexpr std::array<unsigned, 8> kBauds{0, 0, 0, 9600, 19200, 0, 57600, 115200};
  if (spcr.size() < 59) return std::nullopt;
  const auto where = read_at<GenericAddress>(spcr, 40).value_or(GenericAddress{});
  const uint8_t type = spcr[36], speed = spcr[58];
  if ((type != 0 && type != 1 && type != 0x12) || where.address == 0) return std::nullopt;
  if (where.space == kPortSpace && where.address <= UINT16_MAX - 7) {
    return UartPlace{where.address, 0, speed < kBauds.size() ? kBauds[speed] : 0};
  }
  if (where.space != kMemorySpace) return std::nullopt;
  const unsigned bits =
      where.access_size >= 1 && where.access_size <= 3 ? 4U << where.access_size : where.bits;
  const unsigned stride = bits == 32 ? 4U : bits == 16 ? 2U : 1U;
  if (where.address % stride != 0 || where.address > UINT64_MAX - 8 * stride) return std::nullopt;
  return UartPlace{where.address, stride, 0};
}

void Uart::open(const BootSettings& settings, Bytes spcr) {
  using Candidate = std::optional<UartPlace>;
  if (!settings.uses_serial) return;
  for (const Candidate& candidate : {settings.serial, console_in(spcr), Candidate{{0x3F8, 0, kFastestBaud}},
                                     Candidate{{0x2F8, 0, kFastestBaud}}}) {
    if (candidate && try_to_open(*candidate)) return;
  }
  place_.reset();
}

bool Uart::try_to_open(const UartPlace& place) {
  place_ = place;
  if (place.stride != 0) {
    registers_ = memory_.map({place.address, place.address + 8 * place.stride}, Caching::Device);
    if (!registers_) return false;
  }
  // An absent port reads as all ones, and a switched-off one may read as zero.
  const auto keeps = [&](unsigned value) {
    write_register(kInterruptEnable, value);
    return (read_register(kInterruptEnable) & 0x0F) == value;
  };
  if (!keeps(0x0F) || !keeps(0x00)) return false;
  if (place.baud != 0) {
    write_register(kLineControl, kDivisorLatch);  // The first two registers become the divisor.
    write_register(kData, kFastestBaud / place.baud & 0xFF);
    write_register(kInterruptEnable, kFastestBaud / place.baud >> 8);
  }
  write_register(kLineControl, kEightBitsNoParity);
  write_register(kFifoControl, kFifoEnable);
  write_register(kModemControl, kDtrAndRts);
  return true;
}

uint8_t Uart::read_register(unsigned index) {
  const UartPlace place = place_.value_or(UartPlace{});
  if (place.stride == 0)
    return static_cast<uint8_t>(board_.in(static_cast<uint16_t>(place.address + index), 1));
  if (place.stride == 4) return static_cast<uint8_t>(reinterpret_cast<volatile uint32_t*>(registers_)[index]);
  if (place.stride == 2) return static_cast<uint8_t>(reinterpret_cast<volatile uint16_t*>(registers_)[index]);
  return registers_[index];
}

void Uart::write_register(unsigned index, unsigned value) {
  const UartPlace place = place_.value_or(UartPlace{});
  if (place.stride == 0) board_.out(static_cast<uint16_t>(place.address + index), 1, value);
  if (place.stride == 1) registers_[index] = static_cast<uint8_t>(value);
  if (place.stride == 2)
    reinterpret_cast<volatile uint16_t*>(registers_)[index] = static_cast<uint16_t>(value);
  if (place.stride == 4) reinterpret_cast<volatile uint32_t*>(registers_)[index] = value;
}

void Uart::write(std::string_view text) {
  if (!place_) return;
  for (const char letter : text) {
    if (letter == '\n') send('\r');
    send(letter);
  }
}

// A port that has kept us waiting is not waited for again until it has taken a byte, and only a few times.
void Uart::send(char letter) {
  constexpr uint8_t kHasRoom = 0x20;
  constexpr unsigned kMostStalls = 8;
  const auto has_room = [&] { return (read_register(kLineStatus) & kHasRoom) != 0; };
  const bool may_wait = !is_stuck_ && stalls_ < kMostStalls;
  is_stuck_ = !board_.wait_until(has_room, may_wait ? 2000 : 0);
  if (is_stuck_ && may_wait) ++stalls_;
  if (!is_stuck_) write_register(kData, static_cast<uint8_t>(letter));
}

}  // namespace barecount
