#include "host/model/linux/trampolines.h"

#include <array>
#include <vector>

#include "host/errors.h"
#include "kernel/core/base/bytes.h"

namespace barecount::model {
namespace {

constexpr uint64_t kJumpBytes = 5, kSiteBytes = 2, kReadBytes = 6, kRungBytes = 12;
// Linux patches a function's first bytes for ftrace.
constexpr uint64_t kFirstFree = 16, kRoom = 400;

struct MachineCode {
  uint64_t end() const { return start + bytes.size(); }
  void put(std::string_view opcode, uint32_t operand) { bytes.append(opcode).append(bytes_of(operand)); }
  void put_relative(std::string_view opcode, uint64_t target) {
    put(opcode, static_cast<uint32_t>(target - (end() + opcode.size() + sizeof(uint32_t))));
  }
  void write(Gdb& gdb) const { gdb.write_memory(start, std::as_bytes(std::span{bytes})); }

  uint64_t start;
  std::string bytes{};
};

// Where each run of nearby values starts, and where it has ended. There is room to compare with only a few.
std::vector<uint32_t> bounds_of(const std::set<uint32_t>& values) {
  constexpr uint32_t kLargestGap = 0x100;
  std::vector<uint32_t> bounds;
  for (const uint32_t value : values) {
    if (bounds.empty() || value - bounds.back() > kLargestGap) bounds.insert(bounds.end(), {value, value});
    bounds.back() = value + 1;
  }
  return bounds;
}

}  // namespace

Trampolines::Trampolines(Gdb& gdb, uint64_t unused)
    : gdb_(gdb), watched_(unused + kFirstFree), next_(watched_) {
  gdb_.set_read_watchpoint(watched_);
}

// The flags are free, since GCC takes every `asm` to change them.
uint64_t Trampolines::add(uint64_t function, uint64_t site, const std::set<uint32_t>& values) {
  constexpr std::string_view kJump = "\xE9", kJumpIfBelow = "\x0F\x82", kCompareEcx = "\x81\xF9",
                             kCompareClWithMemory = "\x3A\x0D";
  const auto original = gdb_.read<std::array<char, 128>>(function);
  MachineCode code{next_, {original.data(), site - function}};
  const std::vector<uint32_t> bounds = bounds_of(values);
  const uint64_t read = code.end() + bounds.size() * kRungBytes + (bounds.empty() ? 0 : kJumpBytes),
                 copy = read + kReadBytes;
  for (size_t i = 0; i < bounds.size(); ++i) {
    code.put(kCompareEcx, bounds[i]);
    code.put_relative(kJumpIfBelow, i % 2 == 0 ? copy : read);
  }
  if (!bounds.empty()) code.put_relative(kJump, copy);
  code.put_relative(kCompareClWithMemory, watched_);
  code.bytes.append(original.data() + (site - function), kSiteBytes);
  code.put_relative(kJump, site + kSiteBytes);
  if (site + kSiteBytes < function + kJumpBytes || code.end() > watched_ - kFirstFree + kRoom)
    throw RunError{"this kernel leaves the model no room to divert its accesses to the counters"};

  MachineCode entry{function};
  entry.put_relative(kJump, code.start);
  code.write(gdb_);
  entry.write(gdb_);
  next_ = code.end();
  return copy;
}

}  // namespace barecount::model
