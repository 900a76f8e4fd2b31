#include "kernel/machine/platform/tick_rate.h"

namespace barecount {
namespace {

constexpr uint64_t kPmTimerHertz = 3'579'545, kPitHertz = 1'193'182;
constexpr uint64_t kWindowsPerSecond = 100;

struct ClockPair {
  uint64_t ticks;
  uint32_t count;
};

// An SMI or the hypervisor can come between the two clocks, so this keeps the tightest of a few pairs.
template <class Read>
ClockPair read_both(Board& board, Read read) {
  ClockPair best{};
  uint64_t least_gap = UINT64_MAX;
  for (unsigned tries = 0; tries < 4; ++tries) {
    const uint64_t before = board.ticks();
    const uint32_t count = read();
    const uint64_t gap = board.ticks() - before;
    if (gap < least_gap) best = {before + gap / 2, count};
    least_gap = std::min(gap, least_gap);
  }
  return best;
}

// `read` gives a counter that rises at `hertz` and wraps past `mask`.
template <class Read>
std::optional<uint64_t> measure(Board& board, Read read, uint64_t hertz, uint32_t mask) {
  const ClockPair first = read_both(board, read);
  const auto window_is_over = [&] { return ((read() - first.count) & mask) >= hertz / kWindowsPerSecond; };
  if (!board.wait_until(window_is_over, 2 * 1000 / kWindowsPerSecond)) return std::nullopt;
  const ClockPair last = read_both(board, read);
  const uint64_t counts = (last.count - first.count) & mask;
  if (counts < hertz / kWindowsPerSecond) return std::nullopt;
  const uint64_t rate = (last.ticks - first.ticks) * hertz / counts;
  constexpr uint64_t kSlowestCpu = 50'000'000;
  if (rate < kSlowestCpu || rate > 2 * kMostTicksPerMillisecond * 1000) return std::nullopt;
  return rate;
}

// Intel SDM vol. 3B, "Determining the Processor Base Frequency". A hypervisor may scale the counter.
std::optional<uint64_t> from_cpuid(const CpuIdentity& cpu, CpuIo& io) {
  if (!cpu.hypervisor.empty()) return std::nullopt;
  const CpuidLeaf leaf = cpu.leaf(io, 0x15);
  if (leaf.eax == 0 || leaf.ebx == 0 || leaf.ecx == 0) return std::nullopt;
  return uint64_t{leaf.ecx} * leaf.ebx / leaf.eax;
}

// ACPI Specification 6.5, "Fixed ACPI Description Table": X_PM_TMR_BLK, then PM_TMR_BLK. The timer may have
// 24 bits or 32, and 24 serve for both.
std::optional<uint64_t> from_pm_timer(Bytes fadt, Board& board) {
  constexpr uint8_t kPortSpace = 1;
  uint64_t port = read_at<uint8_t>(fadt, 208) == kPortSpace ? read_at<uint64_t>(fadt, 212).value_or(0) : 0;
  if (port == 0) port = read_at<uint32_t>(fadt, 76).value_or(0);
  if (port == 0 || port > UINT16_MAX) return std::nullopt;
  const auto read = [&] { return board.in(static_cast<uint16_t>(port), 4); };
  return measure(board, read, kPmTimerHertz, 0xFF'FFFF);
}

// Channel 2 counts down once from 65,535, and raises its output if 55 ms go by and it wraps.
std::optional<uint64_t> from_pit(Board& board) {
  constexpr uint16_t kChannel = 0x42, kCommand = 0x43, kSpeakerControl = 0x61;
  constexpr uint32_t kGate = 1, kOutput = 0x20, kOneShot = 0xB0, kLatch = 0x80;
  const auto read = [&] {
    board.out(kCommand, 1, kLatch);
    const uint32_t low = board.in(kChannel, 1);
    return ~(board.in(kChannel, 1) << 8 | low);
  };
  const uint32_t control = board.in(kSpeakerControl, 1) & 0x0F;
  board.out(kSpeakerControl, 1, (control & 0x0C) | kGate);
  std::optional<uint64_t> rate;
  for (unsigned tries = 0; tries < 2 && !rate; ++tries) {
    board.out(kCommand, 1, kOneShot);
    board.out(kChannel, 1, 0xFF);
    board.out(kChannel, 1, 0xFF);
    rate = measure(board, read, kPitHertz, 0xFFFF);
    if (board.in(kSpeakerControl, 1) & kOutput) rate.reset();
  }
  board.out(kSpeakerControl, 1, control);
  return rate;
}

}  // namespace

std::optional<uint64_t> find_ticks_per_second(const CpuIdentity& cpu, CpuIo& io, Bytes fadt, Board& board) {
  if (const auto rate = from_cpuid(cpu, io)) return rate;
  if (const auto rate = from_pm_timer(fadt, board)) return rate;
  return from_pit(board);
}

}  // namespace barecount
