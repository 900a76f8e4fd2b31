// The calls that change a program's address space.
#include <linux/mman.h>

#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

constexpr uint64_t kMap32Bit = 0x40;  // x86 only, so not in the generic header.
constexpr uint64_t kMap32BitCeiling = uint64_t{2} << 30;

Access access_for(uint64_t protection) {
  return {.read = (protection & PROT_READ) != 0,
          .write = (protection & PROT_WRITE) != 0,
          .execute = (protection & PROT_EXEC) != 0};
}

int64_t place(const SystemCall& call, const ProgramMemory& memory, uint64_t bytes) {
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

std::optional<Range> pages_of(const SystemCall& call, const ProgramMemory& memory) {
  const uint64_t address = call.arguments[0], length = call.arguments[1];
  if (address > memory.end() || length > memory.end() - address) return std::nullopt;
  return Range{address, address + page_ceiling(length)};
}

CallOutcome serve_brk(const SystemCall& call, ProcessState& process) {
  return static_cast<int64_t>(process.memory.move_break(call.arguments[0]));
}

int check_file_mapping(const OpenFile* file, bool is_shared, Access access) {
  if (!file) return -EBADF;
  if (!file->can_read() || (is_shared && access.write && !file->can_write())) return -EACCES;
  return file->node->kind == FileNode::Kind::File || file->node->kind == FileNode::Kind::Zero ? 0 : -ENODEV;
}

// A file's bytes are copied. Past its end there are zeros, where Linux would raise SIGBUS.
int64_t map_at_offset(const SystemCall& call, ProcessState& process, uint64_t offset) {
  const uint64_t length = call.arguments[1], flags = call.arguments[3], type = flags & MAP_TYPE;
  const Access access = access_for(call.arguments[2]);
  const OpenFile* const file = flags & MAP_ANONYMOUS ? nullptr : process.descriptors[call.arguments[4]];
  if (const int error = flags & MAP_ANONYMOUS ? 0 : check_file_mapping(file, type != MAP_PRIVATE, access))
    return error;
  if (length == 0 || offset % kPageBytes != 0 ||
      (type != MAP_PRIVATE && type != MAP_SHARED && type != MAP_SHARED_VALIDATE))
    return -EINVAL;
  if (length > process.memory.end()) return -ENOMEM;
  if (file && offset > INT64_MAX) return -EOVERFLOW;
  const int64_t address = place(call, process.memory, page_ceiling(length));
  if (address < 0) return address;

  const Range pages{static_cast<uint64_t>(address), static_cast<uint64_t>(address) + page_ceiling(length)};
  const Range part{offset, offset + pages.size()};
  const bool is_shared = file && type != MAP_PRIVATE && file->node->is_scratch;
  SharedMappings& shared = process.shared_mappings;
  if (!shared.remove(pages)) return -ENOMEM;
  if (is_shared && !shared.can_add(*file->node, part)) {
    process.note("mmap got ENODEV: a part of a scratch file can be shared by one mapping, of 128 in all");
    return -ENODEV;
  }
  if (file) shared.update_file(*file->node, part);
  if (!process.memory.map(pages, access, file != nullptr)) return -ENOMEM;
  if (file) copy_file_in(process.memory, pages, *file->node, offset);
  if (is_shared) shared.add(pages, *file->node, offset);
  return address;
}

CallOutcome serve_mmap(const SystemCall& call, ProcessState& process) {
  return map_at_offset(call, process, call.arguments[5]);
}

// The first mmap of i386 takes its six arguments from memory.
CallOutcome serve_old_mmap(const SystemCall& call, ProcessState& process) {
  const auto arguments = fetch_words<6>(process.memory, call.abi, call.arguments[0]);
  return arguments ? serve_mmap({call.abi, call.number, *arguments}, process) : -EFAULT;
}

CallOutcome serve_mmap2(const SystemCall& call, ProcessState& process) {
  return map_at_offset(call, process, call.arguments[5] * kPageBytes);
}

CallOutcome serve_munmap(const SystemCall& call, ProcessState& process) {
  const auto pages = pages_of(call, process.memory);
  if (!pages || pages->begin % kPageBytes != 0 || pages->empty()) return -EINVAL;
  return process.shared_mappings.remove(*pages) && process.memory.unmap(*pages) ? 0 : -ENOMEM;
}

CallOutcome serve_mprotect(const SystemCall& call, ProcessState& process) {
  if (call.arguments[0] % kPageBytes != 0) return -EINVAL;
  const auto pages = pages_of(call, process.memory);
  if (!pages || pages->empty()) return pages ? 0 : -ENOMEM;
  process.shared_mappings.update_files(*pages);
  return process.memory.protect(*pages, access_for(call.arguments[2])) ? 0 : -ENOMEM;
}

constexpr CallHandler kMemoryCalls[] = {
    {"brk", serve_brk},
    {"mmap", serve_mmap, Width::Bits64},
    {"mmap", serve_old_mmap, Width::Bits32},
    {"mmap2", serve_mmap2},
    {"munmap", serve_munmap},
    {"mprotect", serve_mprotect},
    {"msync", always<0>},
};

}  // namespace

CallHandlers memory_calls() { return kMemoryCalls; }

}  // namespace barecount
