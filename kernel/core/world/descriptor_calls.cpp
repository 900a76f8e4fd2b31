// The calls that work on a descriptor, and move no bytes.
#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

using ServeOpenFile = CallOutcome (*)(const SystemCall&, ProcessState&, OpenFile&);

template <ServeOpenFile kServe>
CallOutcome on_open_file(const SystemCall& call, ProcessState& process) {
  OpenFile* const file = process.descriptors.usable(call.arguments[0]);
  return file ? kServe(call, process, *file) : -EBADF;
}

// For the calls that also take a descriptor from O_PATH.
template <ServeOpenFile kServe>
CallOutcome on_descriptor(const SystemCall& call, ProcessState& process) {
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
  const auto flags = static_cast<uint32_t>(call.arguments[2]);
  if (target == static_cast<uint32_t>(call.arguments[0]) || (flags & ~linux_abi::kCloseOnExec))
    return -EINVAL;
  return process.descriptors.duplicate_to(file, target, flags != 0);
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
  if (static_cast<uint32_t>(whence) > kToHole) return -EINVAL;
  if (node.kind == FileNode::Kind::Output) return -ESPIPE;
  if (node.kind != FileNode::Kind::File && !node.is_folder()) return 0;
  auto position = static_cast<uint64_t>(offset);
  switch (static_cast<uint32_t>(whence)) {
    case kFromStart: break;
    case kFromHere: position += file.position; break;
    case kFromEnd: position += node.size; break;
    default: {
      if (position >= node.size) return -ENXIO;
      const bool wants_hole = static_cast<uint32_t>(whence) == kToHole;
      while (position < node.size && (node.is_scratch && node.written.is_hole(position)) != wants_hole)
        position = page_floor(position) + kPageBytes;
      if (position >= node.size && !wants_hole) return -ENXIO;
      position = std::min(position, node.size);
    }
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

CallOutcome serve_fchmod(const SystemCall& call, ProcessState& process, OpenFile& file) {
  return change_permissions(call, process, *file.node, call.arguments[1]);
}

CallOutcome serve_fchown(const SystemCall& call, ProcessState& process, OpenFile&) {
  return change_owner(call, process, 1);
}

CallOutcome serve_fsync(const SystemCall&, ProcessState&, OpenFile& file) {
  return file.node->kind == FileNode::Kind::File || file.node->is_folder() ? 0 : -EINVAL;
}

// The offset and the length come before the advice. On i386 the offset takes two arguments.
template <bool kHasWideLength>
CallOutcome serve_fadvise(const SystemCall& call, ProcessState&, OpenFile& file) {
  constexpr uint32_t kLastAdvice = 5;  // POSIX_FADV_NOREUSE
  if (file.node->kind == FileNode::Kind::Output) return -ESPIPE;
  const size_t place = call.abi == Width::Bits64 ? 2 : 3;
  const int64_t length =
      kHasWideLength ? offset_argument(call, place) : static_cast<int64_t>(call.arguments[place]);
  return length < 0 || static_cast<uint32_t>(call.arguments[place + (kHasWideLength ? 2 : 1)]) > kLastAdvice
             ? -EINVAL
             : 0;
}

constexpr CallHandler kDescriptorCalls[] = {
    {"close", serve_close},
    {"dup", on_descriptor<serve_dup>},
    {"dup2", on_descriptor<serve_dup2>},
    {"dup3", on_descriptor<serve_dup3>},
    {"fcntl", on_descriptor<serve_fcntl>},
    {"fcntl64", on_descriptor<serve_fcntl>},
    {"ioctl", on_open_file<serve_ioctl>},
    {"lseek", on_open_file<serve_lseek>},
    {"_llseek", on_open_file<serve_llseek>},
    {"ftruncate", on_open_file<serve_ftruncate<signed_argument>>},
    {"ftruncate64", on_open_file<serve_ftruncate<offset_argument>>},
    {"fchdir", on_descriptor<serve_fchdir>},
    {"fchmod", on_open_file<serve_fchmod>},
    {"fchown", on_open_file<serve_fchown>},
    {"fchown32", on_open_file<serve_fchown>},
    {"flock", on_open_file<serve_flock>},
    {"fsync", on_open_file<serve_fsync>},
    {"fdatasync", on_open_file<serve_fsync>},
    {"fadvise64", on_open_file<serve_fadvise<false>>},
    {"fadvise64_64", on_open_file<serve_fadvise<true>>},
};

}  // namespace

CallHandlers descriptor_calls() { return kDescriptorCalls; }

}  // namespace barecount
