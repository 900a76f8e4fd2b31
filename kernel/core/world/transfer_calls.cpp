// The calls that move bytes into or out of a program.
#include "kernel/core/world/calls.h"
#include "kernel/core/world/random.h"

namespace barecount {
namespace {

using linux_abi::kLongestTransfer;

// `next` gives some of the bytes from that many on.
template <class Next>
int64_t give_bytes(ProcessState& process, uint64_t address, uint64_t size, Next next) {
  uint64_t given = 0;
  while (given < size) {
    Bytes part = next(given);
    part = part.first(static_cast<size_t>(std::min<uint64_t>(part.size(), size - given)));
    const uint64_t stored = process.memory.store(address + given, part);
    given += stored;
    if (stored != part.size() && given == 0) return -EFAULT;
    if (stored != part.size() || part.empty()) break;
  }
  return static_cast<int64_t>(given);
}

int64_t give_random_bytes(ProcessState& process, uint64_t address, uint64_t size) {
  std::array<uint64_t, 64> words;
  return give_bytes(process, address, size, [&](uint64_t given) {
    for (size_t index = 0; index < words.size() && given + index * sizeof words[0] < size; ++index)
      words[index] = random_word(++process.random_words);
    return as_bytes(bytes_of(words));
  });
}

int64_t read_node(ProcessState& process, OpenFile& file, uint64_t& offset, uint64_t address, uint64_t size) {
  using enum FileNode::Kind;
  const FileNode& node = *file.node;
  if (&node == &process.files.standard_input() && node.kind == Null)
    process.note("it read standard input, which is empty without --stdin");
  if (node.kind == Folder) return -EISDIR;
  if (node.kind == Output) process.note("it read its own output, which was empty");
  if (node.kind == Random) return give_random_bytes(process, address, size);
  if (node.kind == Zero)
    return give_bytes(process, address, size, [](uint64_t) { return ScratchPages{}.at(0); });
  process.shared_mappings.update_file(node, {offset, offset + size});
  const int64_t read =
      give_bytes(process, address, size, [&](uint64_t given) { return node.at(offset + given); });
  if (read > 0) offset += static_cast<uint64_t>(read);
  return read;
}

int64_t write_scratch(ProcessState& process, FileNode& node, uint64_t& offset, uint64_t address,
                      uint64_t size) {
  const uint64_t start = offset;
  int64_t error = 0;
  while (offset - start < size && error == 0) {
    const uint64_t next = address + (offset - start);
    FirstBytes<kPageBytes> part;
    process.memory.copy_out(next, std::min(size - (offset - start), kPageBytes - next % kPageBytes), part);
    const int64_t written = part.empty() ? -EFAULT : process.files.write(node, offset, as_bytes(part));
    if (written > 0) offset += static_cast<uint64_t>(written);
    error = std::min<int64_t>(written, 0);
  }
  if (error == -ENOSPC) process.note("a write got ENOSPC: scratch files may hold 256 MiB in all");
  process.shared_mappings.update_memory(node, {start, offset});
  return offset == start ? error : static_cast<int64_t>(offset - start);
}
static_assert(kMaxScratchBytes == 256 << 20);

int64_t write_node(ProcessState& process, OpenFile& file, uint64_t& offset, uint64_t address, uint64_t size) {
  FileNode& node = *file.node;
  if (node.kind == FileNode::Kind::File) {
    if ((file.flags & linux_abi::kAppend) && size != 0) offset = node.size;
    return write_scratch(process, node, offset, address, size);
  }
  if (node.kind != FileNode::Kind::Output) return static_cast<int64_t>(size);
  FirstBytes<1> discarded;
  Transcript* const transcript = process.transcript;
  const uint64_t written =
      process.memory.copy_out(address, size, transcript ? static_cast<Sink&>(transcript->output) : discarded);
  if (transcript) transcript->output_bytes += written;
  return written == 0 && size != 0 ? -EFAULT : static_cast<int64_t>(written);
}

enum class Direction : uint8_t { Read, Write };

template <Direction kDirection, bool kHasVectors, bool kHasOffset>
CallOutcome serve_transfer(const SystemCall& call, ProcessState& process) {
  constexpr uint64_t kMostVectors = 1024;  // UIO_MAXIOV
  constexpr auto kMove = kDirection == Direction::Read ? read_node : write_node;
  if (kHasOffset && offset_argument(call, 3) < 0) return -EINVAL;
  OpenFile* const file = process.descriptors.usable(call.arguments[0]);
  if (file && kHasOffset && file->node->kind == FileNode::Kind::Output) return -ESPIPE;
  if (!file || !(kDirection == Direction::Read ? file->can_read() : file->can_write())) return -EBADF;
  if (!kHasVectors && call.arguments[2] > address_space_end(Width::Bits64)) return -EFAULT;
  auto given_offset = static_cast<uint64_t>(offset_argument(call, 3));
  uint64_t& offset = kHasOffset ? given_offset : file->position;
  if (!kHasVectors)
    return kMove(process, *file, offset, call.arguments[1], std::min(call.arguments[2], kLongestTransfer));

  if (call.arguments[2] > kMostVectors) return -EINVAL;
  const auto vector_at = [&](uint64_t index) {
    return fetch_words<2>(process.memory, call.abi, call.arguments[1] + index * 2 * word_bytes(call.abi));
  };
  for (uint64_t index = 0; index < call.arguments[2]; ++index) {
    const auto vector = vector_at(index);
    if (!vector || as_signed(call.abi, (*vector)[1]) < 0) return vector ? -EINVAL : -EFAULT;
  }
  int64_t total = 0;
  for (uint64_t index = 0; index < call.arguments[2]; ++index) {
    const auto vector = vector_at(index);
    const uint64_t room = kLongestTransfer - static_cast<uint64_t>(total);
    const int64_t moved =
        vector ? kMove(process, *file, offset, (*vector)[0], std::min((*vector)[1], room)) : -EFAULT;
    if (moved < 0) return total == 0 ? moved : total;
    total += moved;
    if (static_cast<uint64_t>(moved) != (*vector)[1]) break;
  }
  return total;
}

CallOutcome serve_getrandom(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kFirstBadFlags = 6;  // GRND_RANDOM with GRND_INSECURE, which is the highest.
  if (static_cast<uint32_t>(call.arguments[2]) >= kFirstBadFlags) return -EINVAL;
  return give_random_bytes(process, call.arguments[0], std::min(call.arguments[1], kLongestTransfer));
}

constexpr CallHandler kTransferCalls[] = {
    {"read", serve_transfer<Direction::Read, false, false>},
    {"readv", serve_transfer<Direction::Read, true, false>},
    {"pread64", serve_transfer<Direction::Read, false, true>},
    {"preadv", serve_transfer<Direction::Read, true, true>},
    {"write", serve_transfer<Direction::Write, false, false>},
    {"writev", serve_transfer<Direction::Write, true, false>},
    {"pwrite64", serve_transfer<Direction::Write, false, true>},
    {"pwritev", serve_transfer<Direction::Write, true, true>},
    {"getrandom", serve_getrandom},
};

}  // namespace

CallHandlers transfer_calls() { return kTransferCalls; }

}  // namespace barecount
