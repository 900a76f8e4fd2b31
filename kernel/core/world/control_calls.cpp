// fcntl and ioctl. Linux's fs/fcntl.c, fs/ioctl.c and uapi/asm-generic/ioctls.h.
#include <bit>

#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

enum FileCommand : uint32_t {
  kDuplicate,
  kGetDescriptorFlags,
  kSetDescriptorFlags,
  kGetFlags,
  kSetFlags,
  kGetLock,
  kGetOwner = 9,
  kSetSignal,
  kGetSignal,
  kGetLock64,
  kGetOwnerAndType = 16,
  kGetOpenFileLock = 36,
  kGetLease = 1025,
  kDuplicateClosingOnExec = 1030,
  kSetPipeSize,
  kGetPipeSize,
};

// Each command that tests a lock is followed by those that set one, and that wait for one.
std::optional<LockCommand> lock_command(Width abi, uint32_t command) {
  for (const uint32_t first : {kGetLock, kGetLock64, kGetOpenFileLock}) {
    if (command - first < 3 && (first != kGetLock64 || abi == Width::Bits32))
      return LockCommand{static_cast<LockCommand::Action>(command - first), first != kGetLock,
                         first == kGetOpenFileLock};
  }
  return std::nullopt;
}

int64_t set_flags(const ProcessState& process, OpenFile& file, uint32_t flags) {
  using namespace linux_abi;
  constexpr uint32_t kSettable = kAppend | kNonBlocking | kNoAccessTime;
  if ((flags ^ file.flags) & (kAsync | kDirect)) process.note("fcntl ignored O_ASYNC or O_DIRECT");
  file.flags = (file.flags & ~kSettable) | (flags & kSettable);
  return 0;
}

int64_t set_pipe_size(ProcessState& process, uint32_t bytes) {
  constexpr uint32_t kLargestPipe = 1 << 20;  // Linux's default for fs.pipe-max-size.
  if (bytes > kLargestPipe) return refuse_request(process, -EPERM, "fcntl F_SETPIPE_SZ above 1 MiB");
  return process.pipe_bytes = std::bit_ceil(std::max<uint32_t>(bytes, kPageBytes));
}

}  // namespace

CallOutcome serve_fcntl(const SystemCall& call, ProcessState& process, OpenFile& file) {
  const auto command = static_cast<uint32_t>(call.arguments[1]),
             value = static_cast<uint32_t>(call.arguments[2]);
  if (file.is_path_only() && command > kGetFlags && command != kDuplicateClosingOnExec) return -EBADF;
  if (const auto lock = lock_command(call.abi, command)) return serve_record_lock(call, process, file, *lock);
  const bool is_pipe = file.node->kind == FileNode::Kind::Output;
  bool& closes_on_exec = process.descriptors.closes_on_exec(call.arguments[0]);
  switch (command) {
    case kDuplicate: return process.descriptors.duplicate(file, value, false);
    case kDuplicateClosingOnExec: return process.descriptors.duplicate(file, value, true);
    case kGetDescriptorFlags: return closes_on_exec ? 1 : 0;
    case kSetDescriptorFlags: closes_on_exec = (value & 1) != 0; return 0;
    case kGetFlags: return file.flags;
    case kSetFlags: return set_flags(process, file, value);
    case kGetOwner: return 0;
    case kGetOwnerAndType: return store_bytes(process.memory, call.arguments[2], bytes_of(uint64_t{0}));
    case kGetSignal: return file.signal;
    case kSetSignal:
      if (value > SignalState::kSignals) return -EINVAL;
      file.signal = value;
      return 0;
    case kGetLease: return static_cast<int64_t>(FileLock::Type::Unlocked);
    case kGetPipeSize: return is_pipe ? int64_t{process.pipe_bytes} : -EBADF;
    case kSetPipeSize: return is_pipe ? set_pipe_size(process, value) : -EBADF;
    default: return refuse_request(process, -EINVAL, "fcntl command ", command);
  }
}

CallOutcome serve_ioctl(const SystemCall& call, ProcessState& process, OpenFile& file) {
  // FIONREAD, FIONBIO, FIONCLEX, FIOCLEX, FIOASYNC and FIOQSIZE lie among the requests for terminals.
  constexpr uint32_t kBytesToRead = 0x541B, kSetNonBlocking = 0x5421, kKeepOnExec = 0x5450,
                     kCloseOnExec = 0x5451, kSetAsync = 0x5452, kSpaceUsed = 0x5460;
  const auto request = static_cast<uint32_t>(call.arguments[1]);
  const FileNode& node = *file.node;
  if (request == kKeepOnExec || request == kCloseOnExec) {
    process.descriptors.closes_on_exec(call.arguments[0]) = request == kCloseOnExec;
    return 0;
  }
  if (request == kSetNonBlocking) {
    const auto is_on = process.memory.fetch<uint32_t>(call.arguments[2]);
    if (!is_on) return -EFAULT;
    file.flags = (file.flags & ~linux_abi::kNonBlocking) | (*is_on != 0 ? linux_abi::kNonBlocking : 0);
    return 0;
  }
  // The pipe's reader has always taken all.
  if (request == kBytesToRead && (node.kind == FileNode::Kind::File || node.kind == FileNode::Kind::Output))
    return store_bytes(process.memory, call.arguments[2],
                       bytes_of(static_cast<uint32_t>(node.size - file.position)));
  if ((request >> 8 & 0xFF) != 'T' || request == kSetAsync || request == kSpaceUsed)
    return refuse_request(process, -ENOTTY, "ioctl request ", Hex{request});
  return node.kind == FileNode::Kind::Random ? -EINVAL : -ENOTTY;  // Nothing is a terminal.
}

}  // namespace barecount
