// The calls that describe files. The layouts are those of Linux's uapi/asm/stat.h and uapi/linux/stat.h.
#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

using namespace linux_abi;

struct Stat64Bit {
  uint64_t device, inode, links;
  uint32_t mode, user, group, padding;
  uint64_t special_device, size, block_size, blocks;
  uint64_t times[3][2], unused[3];
};
static_assert(sizeof(Stat64Bit) == 144);

// i386's struct stat64.
struct [[gnu::packed]] Stat32Bit {
  uint64_t device;
  uint32_t padding, short_inode, mode, links, user, group;
  uint64_t special_device;
  uint32_t more_padding;
  uint64_t size;
  uint32_t block_size;
  uint64_t blocks;
  uint32_t times[3][2];
  uint64_t inode;
};
static_assert(sizeof(Stat32Bit) == 96);

struct Statx {
  uint32_t mask, block_size;
  uint64_t attributes;
  uint32_t links, user, group;
  uint16_t mode, padding;
  uint64_t inode, size, blocks, attributes_mask;
  uint64_t times[4][2];
  uint32_t special_major, special_minor, device_major, device_minor;
  uint64_t unused[14];
};
static_assert(sizeof(Statx) == 256);

constexpr uint32_t kDevice = 1, kMemoryDevices = 1;

// As in d_type. The mode has it from bit 12 up.
uint8_t type_of(const FileNode& node) {
  constexpr uint8_t kPipe = 1, kCharacterDevice = 2, kFolder = 4, kRegular = 8, kLink = 10;
  switch (node.kind) {
    case FileNode::Kind::File: return kRegular;
    case FileNode::Kind::Folder: return kFolder;
    case FileNode::Kind::Link: return kLink;
    case FileNode::Kind::Output: return kPipe;
    default: return kCharacterDevice;
  }
}

// Linux's Documentation/admin-guide/devices.txt.
uint32_t minor_of(const FileNode& node) {
  using enum FileNode::Kind;
  return node.kind == Null              ? 3
         : node.kind == Zero            ? 5
         : node.kind != Random          ? 0
         : node.name.view() == "random" ? 8
                                        : 9;
}

// As on ext4. One link for a folder tells `find` that the number of its subfolders is unknown.
template <class Layout>
Layout status_of(const FileNode& node) {
  const bool is_known_folder = node.is_folder() && node.is_complete;
  Layout status{};
  status.inode = node.inode;
  status.links = node.is_removed ? 0 : is_known_folder ? 2 + node.subfolders : 1;
  status.mode = static_cast<uint16_t>(type_of(node) << 12 | node.permissions);
  status.size = is_known_folder ? kPageBytes : node.size;
  status.block_size = kPageBytes;
  const bool may_have_holes = node.is_scratch && node.kind == FileNode::Kind::File;
  if (node.kind != FileNode::Kind::Link)
    status.blocks = (may_have_holes ? node.written.pages * kPageBytes : page_ceiling(status.size)) / 512;
  // The first is that of the last access.
  for (size_t index = 0; index < std::extent_v<decltype(status.times)>; ++index) {
    const FileTime time = index == 0 ? node.accessed : node.modified;
    status.times[index][0] = static_cast<std::remove_all_extents_t<decltype(status.times)>>(time.seconds);
    status.times[index][1] = time.nanoseconds;
  }
  if constexpr (requires { status.device; }) {
    status.device = kDevice;
    status.special_device = minor_of(node) == 0 ? 0 : kMemoryDevices << 8 | minor_of(node);
  }
  return status;
}

int64_t store_status(ProcessState& process, Width abi, uint64_t address, const FileNode& node) {
  if (abi == Width::Bits64) return store_bytes(process.memory, address, bytes_of(status_of<Stat64Bit>(node)));
  auto status = status_of<Stat32Bit>(node);
  status.short_inode = node.inode;
  return store_bytes(process.memory, address, bytes_of(status));
}

CallOutcome serve_fstat(const SystemCall& call, ProcessState& process) {
  const OpenFile* const file = process.descriptors[call.arguments[0]];
  return file ? store_status(process, call.abi, call.arguments[1], *file->node) : -EBADF;
}

constexpr uint32_t kStatusFlags = kAtNoFollow | kAtNoAutomount | kAtEmptyPath | kAtSyncType;

CallOutcome serve_fstatat(const SystemCall& call, ProcessState& process) {
  if (static_cast<uint32_t>(call.arguments[3]) & ~kStatusFlags) return -EINVAL;
  const PathArgument path{process, call.arguments[0], call.arguments[1], call.arguments[3]};
  if (const int error = path.require_node(process)) return error;
  return store_status(process, call.abi, call.arguments[2], *path.place.node);
}

CallOutcome serve_statx(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kBasicFields = 0x7FF, kBirthTime = 0x800, kReservedField = 0x8000'0000;
  const auto flags = static_cast<uint32_t>(call.arguments[2]),
             fields = static_cast<uint32_t>(call.arguments[3]);
  if ((flags & ~kStatusFlags) || (flags & kAtSyncType) == kAtSyncType || (fields & kReservedField))
    return -EINVAL;
  if (fields & kBirthTime) process.note("statx gave no time of birth");
  const PathArgument path{process, call.arguments[0], call.arguments[1], call.arguments[2]};
  if (const int error = path.require_node(process)) return error;
  auto status = status_of<Statx>(*path.place.node);
  status.mask = kBasicFields;
  status.device_minor = kDevice;
  status.special_minor = minor_of(*path.place.node);
  status.special_major = status.special_minor == 0 ? 0 : kMemoryDevices;
  return store_bytes(process.memory, call.arguments[4], bytes_of(status));
}

// The program is root.
CallOutcome serve_faccessat2(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kExecute = 1, kWrite = 2, kAllModes = 7;
  if (static_cast<uint32_t>(call.arguments[2]) > kAllModes ||
      (static_cast<uint32_t>(call.arguments[3]) & ~(kAtEffectiveUser | kAtNoFollow | kAtEmptyPath)))
    return -EINVAL;
  const PathArgument path{process, call.arguments[0], call.arguments[1], call.arguments[3]};
  if (const int error = path.require_node(process)) return error;
  const FileNode& node = *path.place.node;
  if ((call.arguments[2] & kWrite) && node.kind == FileNode::Kind::File && !node.is_scratch)
    return noting_read_only(call, process, node, -EROFS);
  return (call.arguments[2] & kExecute) && !node.is_folder() && !(node.permissions & 0111) ? -EACCES : 0;
}

CallOutcome serve_faccessat(const SystemCall& call, ProcessState& process) {
  SystemCall with_flags = call;
  with_flags.arguments[3] = 0;
  return serve_faccessat2(with_flags, process);
}

CallOutcome serve_readlinkat(const SystemCall& call, ProcessState& process) {
  const auto room = static_cast<int32_t>(call.arguments[3]);
  if (room <= 0) return -EINVAL;
  const PathArgument path{process, call.arguments[0], call.arguments[1], kAtNoFollow | kAtEmptyPath};
  if (const int error = path.require_node(process)) return error;
  if (path.place.node->kind != FileNode::Kind::Link) return path.text.empty() ? -ENOENT : -EINVAL;
  const std::string_view target = as_text(path.place.node->at(0)).substr(0, static_cast<size_t>(room));
  return store_bytes(process.memory, call.arguments[2], target) < 0 ? -EFAULT : std::ssize(target);
}

// The two dots, and then the names in the order of their bytes.
CallOutcome serve_getdents64(const SystemCall& call, ProcessState& process) {
  constexpr size_t kHeaderBytes = 19;
  OpenFile* const folder = process.descriptors.usable(call.arguments[0]);
  if (!folder) return -EBADF;
  if (!folder->node->is_folder()) return -ENOTDIR;
  if (folder->node->is_removed) return -ENOENT;
  if (!folder->node->is_complete)
    process.note("it listed ", FolderPath{*folder->node}, ", which lacks what --file did not name");
  for (int64_t stored = 0;; ++folder->position) {
    const std::string_view dots = folder->position == 0 ? "." : folder->position == 1 ? ".." : "";
    const FileNode* const node =
        dots.empty() ? folder->node->entry_after(folder->last_listed) : folder->node->entry(dots);
    if (!node) return stored;
    const std::string_view name = dots.empty() ? node->name : dots;
    const auto size = static_cast<uint16_t>(round_up(kHeaderBytes + name.size() + 1, 8));
    if (stored + size > static_cast<uint32_t>(call.arguments[2])) return stored == 0 ? -EINVAL : stored;
    const auto entry = FirstBytes<kHeaderBytes + kMaxFileNameBytes + 8>::of(
        bytes_of(uint64_t{node->inode}), bytes_of(folder->position + 1), bytes_of(size),
        bytes_of(type_of(*node)), name, bytes_of(uint64_t{0}));
    if (store_bytes(process.memory, call.arguments[1] + static_cast<uint64_t>(stored),
                    entry.view().substr(0, size)) < 0)
      return stored == 0 ? -EFAULT : stored;
    stored += size;
    if (dots.empty()) folder->last_listed = node->name;
  }
}

constexpr CallHandler kStatusCalls[] = {
    {"fstat", serve_fstat, Width::Bits64},
    {"fstat64", serve_fstat},
    {"newfstatat", serve_fstatat},
    {"fstatat64", serve_fstatat},
    {"stat", from_working_folder<serve_fstatat, 2>, Width::Bits64},
    {"stat64", from_working_folder<serve_fstatat, 2>},
    {"lstat", from_working_folder<serve_fstatat, 2, kAtNoFollow>, Width::Bits64},
    {"lstat64", from_working_folder<serve_fstatat, 2, kAtNoFollow>},
    {"statx", serve_statx},
    {"faccessat2", serve_faccessat2},
    {"faccessat", serve_faccessat},
    {"access", from_working_folder<serve_faccessat2, 2>},
    {"readlinkat", serve_readlinkat},
    {"readlink", from_working_folder<serve_readlinkat, 3>},
    {"getdents64", serve_getdents64},
};

}  // namespace

CallHandlers status_calls() { return kStatusCalls; }

}  // namespace barecount
