// Clocks, serial ports and USB controllers that QEMU does not have, or that never misbehave there.
#include <gtest/gtest.h>

#include <functional>
#include <map>

#include "kernel/machine/platform/boot_info.h"
#include "kernel/machine/platform/tick_rate.h"
#include "kernel/machine/platform/uart.h"
#include "kernel/machine/platform/usb_handoff.h"

namespace barecount {
namespace {

constexpr uint64_t kHertz = 2'500'000'000;

// Each access takes a microsecond. A port that nothing answers reads as all ones.
struct FakeBoard final : Board, PhysicalMemory, CpuIo {
  uint32_t in(uint16_t port, unsigned bytes) override {
    now += kHertz / 1'000'000;
    return (inputs.contains(port) ? inputs[port]() : UINT32_MAX) & UINT32_MAX >> (32 - 8 * bytes);
  }
  void out(uint16_t port, unsigned /*bytes*/, uint32_t value) override {
    if (outputs.contains(port)) outputs[port](value);
  }
  uint64_t ticks() override {
    between_polls();
    return now += step;
  }
  uint8_t* map(Range range, Caching /*caching*/) override {
    return memory.contains(range.begin) ? reinterpret_cast<uint8_t*>(memory[range.begin].data()) : nullptr;
  }
  CpuidLeaf cpuid(uint32_t /*leaf*/, uint32_t /*subleaf*/) override { return leaf15; }
  std::optional<uint64_t> read_msr(uint32_t /*msr*/) override { return std::nullopt; }
  bool write_msr(uint32_t /*msr*/, uint64_t /*value*/) override { return false; }
  std::optional<uint64_t> read_pmc(uint32_t /*index*/) override { return std::nullopt; }

  std::map<int, std::function<uint32_t()>> inputs;
  std::map<int, std::function<void(uint32_t)>> outputs;
  std::map<uint64_t, std::vector<uint32_t>> memory;
  std::function<void()> between_polls = [] {};
  CpuidLeaf leaf15;
  uint64_t now = 0, step = 30;
};

template <class T>
void poke(std::vector<uint8_t>& bytes, size_t at, T value) {
  bytes.resize(std::max(bytes.size(), at + sizeof value));
  memcpy(&bytes[at], &value, sizeof value);
}

double rate_of(FakeBoard& board) {
  std::vector<uint8_t> fadt;
  poke<uint32_t>(fadt, 76, 0x608);
  CpuIdentity cpu;
  cpu.last_leaf = 0x16;
  return static_cast<double>(find_ticks_per_second(cpu, board, fadt, board).value_or(0));
}

TEST(TickRate, ComesFromCpuidThenThePmTimerThenThePit) {
  FakeBoard board;
  EXPECT_EQ(rate_of(board), 0);
  EXPECT_LT(board.now, kHertz / 4) << "dead timers must not hold up the boot";

  uint64_t started = 0;
  uint32_t latch = 0;
  board.outputs[0x42] = [&](uint32_t) { started = board.now; };
  board.outputs[0x43] = [&](uint32_t) {
    latch = static_cast<uint32_t>(0xFFFF - (board.now - started) * 1'193'182 / kHertz);
  };
  board.inputs[0x42] = [&] { return std::exchange(latch, latch >> 8); };
  board.inputs[0x61] = [] { return 0; };
  EXPECT_NEAR(rate_of(board), kHertz, kHertz / 1000.0);

  board.inputs.clear();
  board.now = 0;
  board.inputs[0x608] = [&] {
    return static_cast<uint32_t>(0xFF'FF00 + board.now * 3'579'545 / kHertz) & 0xFF'FFFF;
  };
  EXPECT_NEAR(rate_of(board), kHertz, kHertz / 1000.0) << "24 bits, wrapping";

  board.leaf15 = {2, 156, 38'400'000, 0};
  EXPECT_EQ(rate_of(board), 38'400'000.0 * 78);
}

struct FakeUart {
  FakeUart(FakeBoard& board, int base) {
    board.outputs[base] = [this](uint32_t value) {
      if (line & 0x80) divisor = value;
      if (!(line & 0x80)) sent += static_cast<char>(value);
    };
    board.outputs[base + 1] = [this](uint32_t value) { enables = value; };
    board.inputs[base + 1] = [this] { return enables; };
    board.outputs[base + 3] = [this](uint32_t value) { line = value; };
    board.inputs[base + 5] = [this] { return status; };
  }

  uint32_t enables = 0, line = 0, divisor = 99, status = 0x20;
  std::string sent;
};

std::vector<uint8_t> spcr(uint8_t type, uint8_t space, uint8_t access_size, uint64_t address, uint8_t speed) {
  std::vector<uint8_t> table(80);
  table[36] = type;
  table[40] = space;
  table[43] = access_size;
  poke(table, 44, address);
  table[58] = speed;
  return table;
}

TEST(Uart, TakesThePlansPortThenTheFirmwaresThenCom1) {
  FakeBoard board;
  FakeUart com1{board, 0x3F8}, com3{board, 0x3E8}, com4{board, 0x2E8};
  const auto say = [&](const char* plan, const std::vector<uint8_t>& table, const char* text) {
    BootSettings settings;
    ASSERT_TRUE(settings.apply("serial", plan).value_or(fail("")).ok());
    Uart uart{board, board};
    uart.open(settings, table);
    uart.write(text);
  };
  say("COM4, 9600", spcr(0, 1, 1, 0x3E8, 0), "a\n");
  say("com2", spcr(0, 1, 1, 0x3E8, 0), "b");
  say("auto", spcr(3, 1, 1, 0x3E8, 0), "c");  // An Arm PL011.
  say("auto", spcr(0, 1, 1, 0, 0), "d");      // Redirection is off.
  say("off", {}, "e");
  EXPECT_EQ(com4.sent + com3.sent + '/' + com1.sent, "a\r\nb/cd");
  EXPECT_EQ(com4.divisor, 12U);
  EXPECT_EQ(com3.divisor, 99U);
  EXPECT_EQ(com1.divisor, 1U);
  EXPECT_EQ(console_in(spcr(1, 1, 1, 0x2F8, 4)), (UartPlace{0x2F8, 0, 19200}));
}

TEST(Uart, WritesToCom1AndCom2UnlessAPortIsNamed) {
  FakeBoard board;
  FakeUart com1{board, 0x3F8}, com2{board, 0x2F8};
  Uart unnamed{board, board}, named{board, board};
  unnamed.open({}, {});
  unnamed.write("both\n");
  named.open({}, spcr(0, 1, 1, 0x2F8, 7));
  named.write("one");
  EXPECT_EQ(com1.sent, "both\r\n");
  EXPECT_EQ(com2.sent, "both\r\none");
}

TEST(Uart, StillWaitsForEachByteAfterManyStalls) {
  for (const auto& [speed, baud] : {std::pair<uint8_t, uint64_t>{7, 115200}, {3, 9600}, {0, 9600}}) {
    FakeBoard board;
    FakeUart com1{board, 0x3F8};
    Uart uart{board, board};
    uart.open({}, spcr(0, 1, 1, 0x3F8, speed));
    board.step = kHertz / 100;
    for (int stall = 0; stall < 100; ++stall) {
      for (const uint32_t status : {0x00U, 0x20U}) {
        com1.status = status;
        uart.write("x");
      }
    }
    EXPECT_LT(board.now, 60 * kHertz) << "only the first stalls may cost seconds";

    board.step = 30;
    com1.sent.clear();
    const uint64_t start = board.now, ticks_per_byte = 10 * kHertz / baud;
    board.inputs[0x3FD] = [&] { return board.now - start >= com1.sent.size() * ticks_per_byte ? 0x20 : 0; };
    uart.write("every byte arrives");
    EXPECT_EQ(com1.sent, "every byte arrives") << baud;
  }
}

TEST(Uart, DrivesAPortInMemoryAtItsStrideAndKeepsItsSpeed) {
  FakeBoard board;
  board.memory[0xFEDC'9000] = {0, 0, 0, 0, 0, 0x20, 0, 0};
  Uart uart{board, board};
  uart.open({}, spcr(0x12, 0, 3, 0xFEDC'9000, 7));
  EXPECT_EQ(board.memory[0xFEDC'9000][0], 0U);
  uart.write("x");
  EXPECT_EQ(board.memory[0xFEDC'9000], (std::vector<uint32_t>{'x', 0, 1, 3, 3, 0x20, 0, 0}));
}

TEST(Uart, WaitsOnlyOnceForAStuckPortAndIgnoresOneThatReadsZero) {
  FakeBoard board;
  board.step = 100'000;
  board.inputs[0x3F9] = [] { return 0; };
  FakeUart com2{board, 0x2F8};
  Uart uart{board, board};
  uart.open({}, {});
  com2.status = 0;
  uart.write(std::string(1000, 'x'));
  EXPECT_LT(board.now, 6 * kHertz);
  com2.status = 0x20;
  uart.write("back");
  EXPECT_EQ(com2.sent, "back");
}

class Usb : public ::testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(FirmwareLetsGoOrNot, Usb, ::testing::Bool());

// Four functions of device 3:20, with the xHCI above 4 GiB.
TEST_P(Usb, EachKindOfControllerEndsWithItsSmisOff) {
  FakeBoard board;
  board.step = 1'000'000;
  std::map<uint32_t, uint32_t> config;
  constexpr uint32_t kXhci = 0x8003'A000, kEhci = kXhci + 0x100, kOhci = kXhci + 0x200, kUhci = kXhci + 0x700;
  config = {{kXhci, 0x8086},          {kXhci + 4, 6},           {kXhci + 8, 0x0C03'3000},
            {kXhci + 12, 0x80'0000},  {kXhci + 16, 4},          {kXhci + 20, 0x60},
            {kEhci + 4, 6},           {kEhci + 8, 0x0C03'2000}, {kEhci + 16, 0xE000},
            {kEhci + 0x68, 0x1'0001}, {kEhci + 0x6C, 0x2017},   {kOhci + 4, 6},
            {kOhci + 8, 0x0C03'1000}, {kOhci + 16, 0xF000},     {kUhci + 8, 0x0C03'0000}};
  uint32_t address = 0;
  board.outputs[0xCF8] = [&](uint32_t value) { address = value; };
  board.inputs[0xCFC] = [&] { return config.contains(address) ? config[address] : UINT32_MAX; };
  board.outputs[0xCFC] = [&](uint32_t value) { config[address] = value; };
  for (const int byte : {2, 3}) {
    board.outputs[0xCFC + byte] = [&, byte](uint32_t value) {
      config[address] = (config[address] & ~(0xFFU << 8 * byte)) | value << 8 * byte;
    };
  }
  auto &xhci = board.memory[0x60'0000'0000], &ehci = board.memory[0xE000], &ohci = board.memory[0xF000];
  xhci.resize(0x4000);
  xhci[0] = 0x80, xhci[4] = 0x2000'0000, xhci[0x20] = 1, xhci[0x2000] = 0x0402, xhci[0x2004] = 0x1'0001,
  xhci[0x2005] = 0xE011;
  ehci = {0x10, 0, 0x6800, 0, 0x31};
  ohci = {0x10, 0x180, 0, 0, 0, 0};
  if (GetParam()) {
    board.between_polls = [&] {
      for (uint32_t* word : {&xhci[0x2004], &config[kEhci + 0x68]}) *word &= *word >> 24 ? ~0x1'0000U : ~0U;
      if (ohci[2] & 8) ohci[1] &= ~0x100U;
    };
  }
  const UsbHandoff done = take_usb_from_firmware(board, board);
  EXPECT_EQ(done.controllers, 4U);
  EXPECT_EQ(done.forced, GetParam() ? 0U : 3U);
  EXPECT_EQ((std::array{xhci[0x2004], xhci[0x2005], xhci[0x20]}),
            (std::array{0x100'0001U, 0xE000'0000U, 0U}));
  EXPECT_EQ((std::array{config[kEhci + 0x68], config[kEhci + 0x6C], ehci[4]}),
            (std::array{0x100'0001U, 0U, 0x30U}));
  EXPECT_EQ((std::array{ohci[1], ohci[2]}), (std::array{0U, 8U}));
  EXPECT_EQ(config[kUhci + 0xC0], 0x8F00U);
}

// Multiboot2's tag 8, and tag 6 with 1 GiB of RAM.
TEST(BootInfo, KeepsAFramebufferAbove4GiBAndRefusesOneAtZeroOrInRam) {
  std::vector<uint8_t> bytes;
  poke(bytes, 8, std::array<uint32_t, 10>{8, 38, 0, 0, 3200, 800, 600, 0x0120, 0x0808'0810, 0x0800});
  poke(bytes, 48, std::array<uint32_t, 12>{6, 40, 24, 0, 0, 0, 1U << 30, 0, 1, 0, 0, 8});
  const auto at = [&](uint64_t address) {
    poke(bytes, 16, address);
    return BootInfo{bytes}.parameters().framebuffer.value_or(Framebuffer{});
  };
  EXPECT_EQ(at(0x70'0000'0000).address, 0x70'0000'0000U);
  EXPECT_EQ(at(0x70'0000'0000).channels[0].shift, 16);
  EXPECT_EQ(at(0).width, 0U);
  EXPECT_EQ(at(0x1000'0000).width, 0U);
}

}  // namespace
}  // namespace barecount
