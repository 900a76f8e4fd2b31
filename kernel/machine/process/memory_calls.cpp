#include "kernel/machine/process/memory_calls.h"

#include <asm-generic/errno.h>
#include <linux/mman.h>

#include "kernel/core/program/layout.h"

namespace barecount {
namespace {

constexpr uint64_t kMap32Bit = 0x40;  // x86 only, so not in the generic header.
constexpr uint64_t kMap32BitCeiling = uint64_t{2} << 30;

Access access_for(uint64_t protection) {
  return {.read = (protection & PROT_READ) != 0,
          .write = (protection & PROT_WRITE) != 0,
          .execute = (protection & PROT_EXEC) != 0};
}

int64_t place(const SystemCall& call, const AddressSpace& memory, uint64_t bytes) {
  const uint64_t wanted = page_floor(call.arguments[0]), flags = call.arguments[3];
  const uint64_t end = std::min(memory.end(), address_space_end(call.abi));
  const bool fits = bytes <= end && wanted <= end - bytes;
  const bool is_free = fits && memory.is_free({wanted, wanted + bytes});
  if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
    if (!fits) return -ENOMEM;
    if (wanted != call.arguments[0]) return -EINVAL;
    if (wanted < kLowestAddress) return -EPERM;
    return (flags & MAP_FIXED_NOREPLACE) && !is_free ? -EEXIST : static_cast<int64_t>(wanted);
  }
  if (is_free) return static_cast<int64_t>(wanted);
  const bool low = call.abi == Width::Bits64 && (flags & kMap32Bit);
  const auto found = memory.find_free(bytes, low ? kMap32BitCeiling : end);
  return found ? static_cast<int64_t>(*found) : -ENOMEM;
}

std::optional<Range> pages_of(const SystemCall& call, const AddressSpace& memory) {
  const uint64_t address = call.arguments[0], length = call.arguments[1];
  if (address > memory.end() || length > memory.end() - address) return std::nullopt;
  return Range{address, address + page_ceiling(length)};
}

}  // namespace

int64_t serve_brk(const SystemCall& call, ProcessState& process) {
  return static_cast<int64_t>(process.memory.move_break(call.arguments[0]));
}

// The first mmap of i386 takes its six arguments from memory.
int64_t serve_mmap(const SystemCall& call, ProcessState& process) {
  SystemCall direct = call;
  if (call.abi == Width::Bits32) {
    const auto block = process.memory.fetch<std::array<uint32_t, 6>>(call.arguments[0]);
    if (!block) return -EFAULT;
    std::copy(block->begin(), block->end(), direct.arguments.begin());
  }
  return direct.arguments[5] % kPageBytes != 0 ? -EINVAL : serve_mmap2(direct, process);
}

int64_t serve_mmap2(const SystemCall& call, ProcessState& process) {
  const uint64_t length = call.arguments[1], flags = call.arguments[3];
  if (!(flags & MAP_ANONYMOUS)) {
    process.note(kNoFilesNote);
    return -EBADF;
  }
  if (length == 0 || ((flags & MAP_TYPE) != MAP_PRIVATE && (flags & MAP_TYPE) != MAP_SHARED)) return -EINVAL;
  if (length > process.memory.end()) return -ENOMEM;
  const int64_t address = place(call, process.memory, page_ceiling(length));
  if (address < 0) return address;
  const auto begin = static_cast<uint64_t>(address);
  return process.memory.map({begin, begin + page_ceiling(length)}, access_for(call.arguments[2])) ? address
                                                                                                  : -ENOMEM;
}

int64_t serve_munmap(const SystemCall& call, ProcessState& process) {
  const auto pages = pages_of(call, process.memory);
  if (!pages || pages->begin % kPageBytes != 0 || pages->empty()) return -EINVAL;
  return process.memory.unmap(*pages) ? 0 : -ENOMEM;
}

int64_t serve_mprotect(const SystemCall& call, ProcessState& process) {
  if (call.arguments[0] % kPageBytes != 0) return -EINVAL;
  const auto pages = pages_of(call, process.memory);
  return pages && (pages->empty() || process.memory.protect(*pages, access_for(call.arguments[2]))) ? 0
                                                                                                    : -ENOMEM;
}

}  // namespace barecount
