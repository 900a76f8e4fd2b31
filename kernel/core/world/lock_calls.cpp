// flock, and the commands of fcntl that lock. Linux's fs/locks.c.
#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

using LockType = FileLock::Type;

// struct flock. i386 has no padding before the offsets, and a second form with wide ones.
template <class Offset, size_t kAlignment>
struct [[gnu::packed]] LockRequest {
  uint16_t type, whence;
  [[gnu::aligned(kAlignment)]] Offset start;
  Offset length;
  int32_t process;
};
static_assert(sizeof(LockRequest<int32_t, 4>) == 16 && sizeof(LockRequest<int64_t, 4>) == 24 &&
              sizeof(LockRequest<int64_t, 8>) == 32);

CallOutcome take_lock(ProcessState& process, FileNode& file, const FileLock& wanted, bool waits) {
  if (!FileLocks::conflict(file, wanted)) return process.descriptors.locks.set(file, wanted) ? 0 : -ENOLCK;
  return waits ? end_program(process, fail("it waits for a lock that it holds itself")) : -EAGAIN;
}

// Returns 0 or -errno. A negative length ends at `start`, and 0 has no end.
int find_locked_bytes(const OpenFile& file, uint16_t whence, int64_t start, int64_t length, Range& bytes) {
  const std::array origins{uint64_t{0}, file.position, file.node->size};
  if (whence >= origins.size()) return -EINVAL;
  if (__builtin_add_overflow(start, origins[whence], &start)) return -EOVERFLOW;
  if (start < 0 || (length < 0 && start + length < 0)) return -EINVAL;
  if (length > 0 && length - 1 > INT64_MAX - start) return -EOVERFLOW;
  const auto first = static_cast<uint64_t>(start), other = first + static_cast<uint64_t>(length);
  bytes = length < 0 ? Range{other, first} : Range{first, length == 0 ? FileLock::kWholeFile.end : other};
  return 0;
}

template <class Request>
CallOutcome serve_request(const SystemCall& call, ProcessState& process, OpenFile& file,
                          LockCommand command) {
  using Offset = decltype(Request::start);
  std::optional<Request> request = process.memory.fetch<Request>(call.arguments[2]);
  if (!request) return -EFAULT;
  FileLock wanted{command.is_of_open_file ? &file : nullptr, false, static_cast<LockType>(request->type)};
  if (const int error =
          find_locked_bytes(file, request->whence, request->start, request->length, wanted.bytes))
    return error;
  if (wanted.type > LockType::Unlocked || (command.is_of_open_file && request->process != 0)) return -EINVAL;
  if (command.action != LockCommand::Action::Test) {
    if ((wanted.type == LockType::Shared && !file.can_read()) ||
        (wanted.type == LockType::Exclusive && !file.can_write()))
      return -EBADF;
    return take_lock(process, *file.node, wanted, command.action == LockCommand::Action::Wait);
  }
  if (wanted.type == LockType::Unlocked)
    return command.is_of_open_file ? refuse_request(process, -EINVAL, "fcntl F_OFD_GETLK with F_UNLCK")
                                   : -EINVAL;
  const FileLock* const held = FileLocks::conflict(*file.node, wanted);
  request->type = static_cast<uint16_t>(held ? held->type : LockType::Unlocked);
  if (held) {
    request->whence = 0;
    request->start = static_cast<Offset>(held->bytes.begin);
    request->length =
        held->bytes.end == FileLock::kWholeFile.end ? 0 : static_cast<Offset>(held->bytes.size());
    request->process = held->owner ? -1 : kProcessId;
  }
  return store_bytes(process.memory, call.arguments[2], bytes_of(*request));
}

}  // namespace

CallOutcome serve_record_lock(const SystemCall& call, ProcessState& process, OpenFile& file,
                              LockCommand command) {
  if (call.abi == Width::Bits64) return serve_request<LockRequest<int64_t, 8>>(call, process, file, command);
  return command.has_wide_offsets ? serve_request<LockRequest<int64_t, 4>>(call, process, file, command)
                                  : serve_request<LockRequest<int32_t, 4>>(call, process, file, command);
}

CallOutcome serve_flock(const SystemCall& call, ProcessState& process, OpenFile& file) {
  constexpr uint32_t kShared = 1, kExclusive = 2, kDoNotWait = 4, kUnlock = 8;
  const uint32_t operation = static_cast<uint32_t>(call.arguments[1]) & ~kDoNotWait;
  if (operation != kShared && operation != kExclusive && operation != kUnlock) return -EINVAL;
  // The old lock goes first, even if the new one cannot be had.
  process.descriptors.locks.set(*file.node, {&file, true});
  if (operation == kUnlock) return 0;
  return take_lock(process, *file.node,
                   {&file, true, operation == kShared ? LockType::Shared : LockType::Exclusive},
                   !(call.arguments[1] & kDoNotWait));
}

}  // namespace barecount
