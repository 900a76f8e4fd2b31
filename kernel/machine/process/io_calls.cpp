#include "kernel/machine/process/io_calls.h"

#include <asm-generic/errno.h>

#include "kernel/core/program/layout.h"

namespace barecount {
namespace {

constexpr uint64_t kLongestTransfer = 0x7FFF'F000;  // Linux's MAX_RW_COUNT
constexpr uint64_t kMostVectors = 1024;             // UIO_MAXIOV
constexpr uint64_t kClockStartSeconds = 1'000'000'000;

int64_t no_such_file(ProcessState& process) {
  process.note(kNoFilesNote);
  return -EBADF;
}

bool is_output(const SystemCall& call) {
  const auto descriptor = static_cast<uint32_t>(call.arguments[0]);
  return descriptor == 1 || descriptor == 2;
}

int64_t bytes_or_fault(uint64_t moved, bool moved_all) {
  return moved == 0 && !moved_all ? -EFAULT : static_cast<int64_t>(moved);
}

uint64_t take_output(ProcessState& process, uint64_t address, uint64_t size) {
  Text<1> discarded;
  Sink& sink = process.transcript ? static_cast<Sink&>(process.transcript->output) : discarded;
  const uint64_t written = process.memory.copy_out(address, std::min(size, kLongestTransfer), sink);
  if (process.transcript) process.transcript->output_bytes += written;
  return written;
}

std::optional<std::array<uint64_t, 2>> fetch_pair(const ProcessState& process, Width abi, uint64_t address) {
  if (abi == Width::Bits64) return process.memory.fetch<std::array<uint64_t, 2>>(address);
  const auto pair = process.memory.fetch<std::array<uint32_t, 2>>(address);
  if (!pair) return std::nullopt;
  return std::array<uint64_t, 2>{(*pair)[0], (*pair)[1]};
}

bool store_word(ProcessState& process, Width abi, uint64_t address, uint64_t word) {
  return abi == Width::Bits64 ? process.memory.store_value(address, word)
                              : process.memory.store_value(address, static_cast<uint32_t>(word));
}

// Each reading is a millisecond after the last, so that a program which waits for the clock ends.
uint64_t read_milliseconds(ProcessState& process) {
  process.note("it read the clock, which here starts at a fixed time and gains 1 ms a reading");
  return kClockStartSeconds * 1000 + process.clock_readings++;
}

int64_t store_time(ProcessState& process, Width abi, uint64_t address, uint64_t parts_of_a_second) {
  const uint64_t now = read_milliseconds(process);
  const bool stored =
      store_word(process, abi, address, now / 1000) &&
      store_word(process, abi, address + word_bytes(abi), now % 1000 * (parts_of_a_second / 1000));
  return stored ? 0 : -EFAULT;
}

}  // namespace

// Standard input is empty.
int64_t serve_read(const SystemCall& call, ProcessState& process) {
  return static_cast<uint32_t>(call.arguments[0]) == 0 ? 0 : no_such_file(process);
}

int64_t serve_write(const SystemCall& call, ProcessState& process) {
  if (!is_output(call)) return no_such_file(process);
  return bytes_or_fault(take_output(process, call.arguments[1], call.arguments[2]), call.arguments[2] == 0);
}

int64_t serve_writev(const SystemCall& call, ProcessState& process) {
  if (!is_output(call)) return no_such_file(process);
  if (call.arguments[2] > kMostVectors) return -EINVAL;
  uint64_t total = 0;
  for (uint64_t index = 0; index < call.arguments[2]; ++index) {
    const auto vector = fetch_pair(process, call.abi, call.arguments[1] + index * 2 * word_bytes(call.abi));
    if (!vector) return bytes_or_fault(total, false);
    const auto [address, size] = *vector;
    const uint64_t written = take_output(process, address, std::min(size, kLongestTransfer - total));
    total += written;
    if (written != size) return bytes_or_fault(total, false);
  }
  return static_cast<int64_t>(total);
}

int64_t serve_getrandom(const SystemCall& call, ProcessState& process) {
  const uint64_t size = std::min(call.arguments[1], kLongestTransfer);
  uint64_t stored = 0;
  while (stored < size) {
    // SplitMix64: a program that draws until it likes a value must get new ones.
    uint64_t word = ++process.random_words * 0x9E37'79B9'7F4A'7C15;
    word = (word ^ word >> 30) * 0xBF58'476D'1CE4'E5B9;
    word = (word ^ word >> 27) * 0x94D0'49BB'1331'11EB;
    word ^= word >> 31;
    const Bytes part{reinterpret_cast<const uint8_t*>(&word),
                     static_cast<size_t>(std::min<uint64_t>(sizeof word, size - stored))};
    const uint64_t copied = process.memory.store(call.arguments[0] + stored, part);
    stored += copied;
    if (copied != part.size()) break;
  }
  return bytes_or_fault(stored, size == 0);
}

int64_t serve_clock_gettime(const SystemCall& call, ProcessState& process) {
  return store_time(process, call.abi, call.arguments[1], 1'000'000'000);
}

int64_t serve_clock_gettime64(const SystemCall& call, ProcessState& process) {
  return store_time(process, Width::Bits64, call.arguments[1], 1'000'000'000);
}

int64_t serve_gettimeofday(const SystemCall& call, ProcessState& process) {
  if (call.arguments[1] != 0 && !process.memory.store_value(call.arguments[1], std::array<int32_t, 2>{}))
    return -EFAULT;
  return call.arguments[0] == 0 ? 0 : store_time(process, call.abi, call.arguments[0], 1'000'000);
}

int64_t serve_time(const SystemCall& call, ProcessState& process) {
  const uint64_t seconds = read_milliseconds(process) / 1000;
  if (call.arguments[0] != 0 && !store_word(process, call.abi, call.arguments[0], seconds)) return -EFAULT;
  return static_cast<int64_t>(seconds);
}

}  // namespace barecount
