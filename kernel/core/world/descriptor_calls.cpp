// The calls that work on a descriptor, and move no bytes.
#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

template <CallOutcome (*kServe)(const SystemCall&, ProcessState&, OpenFile&)>
CallOutcome on_open_file(const SystemCall& call, ProcessState& process) {
  OpenFile* const file = process.descriptors[call.arguments[0]];
  return file ? kServe(call, process, *file) : -EBADF;
}

CallOutcome serve_close(const SystemCall& call, ProcessState& process) {
  return process.descriptors.close(call.arguments[0]);
}

CallOutcome serve_dup(const SystemCall&, ProcessState& process, OpenFile& file) {
  return process.descriptors.duplicate(file, 0, false);
}

CallOutcome serve_dup2(const SystemCall& call, ProcessState& process, OpenFile& file) {
  const auto target = static_cast<uint32_t>(call.arguments[1]);
  if (target == static_cast<uint32_t>(call.arguments[0])) return target;
  return process.descriptors.duplicate_to(file, target, false);
}

CallOutcome serve_dup3(const SystemCall& call, ProcessState& process, OpenFile& file) {
  const auto target = static_cast<uint32_t>(call.arguments[1]);
  if (target == static_cast<uint32_t>(call.arguments[0])) return -EINVAL;
  return process.descriptors.duplicate_to(file, target, (call.arguments[2] & linux_abi::kCloseOnExec) != 0);
}

// With one process, every lock is free.
CallOutcome serve_fcntl(const SystemCall& call, ProcessState& process, OpenFile& file) {
  enum : uint32_t {
    kDuplicate,
    kGetDescriptorFlags,
    kSetDescriptorFlags,
    kGetFlags,
    kSetFlags,
    kGetLock,
    kSetLock,
    kWaitForLock,
    kGetLock64 = 12,
    kSetLock64,
    kWaitForLock64,
    kGetOpenFileLock = 36,
    kSetOpenFileLock,
    kWaitForOpenFileLock,
    kDuplicateClosingOnExec = 1030
  };
  constexpr uint32_t kSettable = linux_abi::kAppend | linux_abi::kNonBlocking;
  constexpr uint16_t kUnlocked = 2;
  const auto value = static_cast<uint32_t>(call.arguments[2]);
  bool& closes_on_exec = process.descriptors.closes_on_exec(call.arguments[0]);
  switch (static_cast<uint32_t>(call.arguments[1])) {
    case kDuplicate: return process.descriptors.duplicate(file, value, false);
    case kDuplicateClosingOnExec: return process.descriptors.duplicate(file, value, true);
    case kGetDescriptorFlags: return closes_on_exec ? 1 : 0;
    case kSetDescriptorFlags: closes_on_exec = (value & 1) != 0; return 0;
    case kGetFlags: return file.flags;
    case kSetFlags: file.flags = (file.flags & ~kSettable) | (value & kSettable); return 0;
    case kGetLock:
    case kGetLock64:
    case kGetOpenFileLock: return store_bytes(process.memory, call.arguments[2], bytes_of(kUnlocked));
    case kSetLock:
    case kWaitForLock:
    case kSetLock64:
    case kWaitForLock64:
    case kSetOpenFileLock:
    case kWaitForOpenFileLock: return 0;
    default: return -EINVAL;
  }
}

// Nothing is a terminal.
CallOutcome serve_ioctl(const SystemCall& call, ProcessState& process, OpenFile&) {
  constexpr uint32_t kKeepOnExec = 0x5450, kCloseOnExec = 0x5451;  // FIONCLEX and FIOCLEX
  const auto request = static_cast<uint32_t>(call.arguments[1]);
  if (request != kKeepOnExec && request != kCloseOnExec) return -ENOTTY;
  process.descriptors.closes_on_exec(call.arguments[0]) = request == kCloseOnExec;
  return 0;
}

// A folder's position counts its entries, of which the first two are the dots.
void seek_in_folder(OpenFile& folder) {
  folder.last_listed.clear();
  for (uint64_t listed = 2; listed < folder.position; ++listed) {
    const FileNode* const next = folder.node->entry_after(folder.last_listed);
    if (!next) return;
    folder.last_listed = next->name;
  }
}

int64_t seek(OpenFile& file, int64_t offset, uint64_t whence) {
  enum : uint32_t { kFromStart, kFromHere, kFromEnd, kToData, kToHole };
  const FileNode& node = *file.node;
  if (node.kind == FileNode::Kind::Output) return -ESPIPE;
  if (node.kind != FileNode::Kind::File && !node.is_folder()) return 0;
  auto position = static_cast<uint64_t>(offset);
  switch (static_cast<uint32_t>(whence)) {
    case kFromStart: break;
    case kFromHere: position += file.position; break;
    case kFromEnd: position += node.size; break;
    case kToData:
    case kToHole:
      if (position >= node.size) return -ENXIO;
      if (static_cast<uint32_t>(whence) == kToHole) position = node.size;
      break;
    default: return -EINVAL;
  }
  if (static_cast<int64_t>(position) < 0) return -EINVAL;
  if (std::exchange(file.position, position) != position && node.is_folder()) seek_in_folder(file);
  return static_cast<int64_t>(position);
}

CallOutcome serve_lseek(const SystemCall& call, ProcessState&, OpenFile& file) {
  const int64_t position = seek(file, signed_argument(call, 1), call.arguments[2]);
  return call.abi == Width::Bits32 && position > INT32_MAX ? -EOVERFLOW : position;
}

CallOutcome serve_llseek(const SystemCall& call, ProcessState& process, OpenFile& file) {
  const int64_t position =
      seek(file, static_cast<int64_t>(call.arguments[1] << 32 | call.arguments[2]), call.arguments[4]);
  return position < 0 ? position : store_bytes(process.memory, call.arguments[3], bytes_of(position));
}

template <int64_t (*kSize)(const SystemCall&, size_t)>
CallOutcome serve_ftruncate(const SystemCall& call, ProcessState& process, OpenFile& file) {
  return file.can_write() ? resize_file(process, *file.node, kSize(call, 1)) : -EINVAL;
}

CallOutcome serve_fchdir(const SystemCall&, ProcessState& process, OpenFile& file) {
  return change_folder(process, *file.node);
}

CallOutcome serve_fchmod(const SystemCall& call, ProcessState&, OpenFile& file) {
  return change_permissions(*file.node, call.arguments[1]);
}

CallOutcome has_nothing_to_do(const SystemCall&, ProcessState&, OpenFile&) { return 0; }

constexpr CallHandler kDescriptorCalls[] = {
    {"close", serve_close},
    {"dup", on_open_file<serve_dup>},
    {"dup2", on_open_file<serve_dup2>},
    {"dup3", on_open_file<serve_dup3>},
    {"fcntl", on_open_file<serve_fcntl>},
    {"fcntl64", on_open_file<serve_fcntl>},
    {"ioctl", on_open_file<serve_ioctl>},
    {"lseek", on_open_file<serve_lseek>},
    {"_llseek", on_open_file<serve_llseek>},
    {"ftruncate", on_open_file<serve_ftruncate<signed_argument>>},
    {"ftruncate64", on_open_file<serve_ftruncate<offset_argument>>},
    {"fchdir", on_open_file<serve_fchdir>},
    {"fchmod", on_open_file<serve_fchmod>},
    {"fchown", on_open_file<has_nothing_to_do>},
    {"fchown32", on_open_file<has_nothing_to_do>},
    {"flock", on_open_file<has_nothing_to_do>},
    {"fsync", on_open_file<has_nothing_to_do>},
    {"fdatasync", on_open_file<has_nothing_to_do>},
    {"fadvise64", on_open_file<has_nothing_to_do>},
    {"fadvise64_64", on_open_file<has_nothing_to_do>},
};

}  // namespace

CallHandlers descriptor_calls() { return kDescriptorCalls; }

}  // namespace barecount
