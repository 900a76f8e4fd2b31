// What the files that serve system calls share. A handler returns what Linux would: a value, or -errno.
#pragma once

#include "kernel/core/program/layout.h"
#include "kernel/core/world/linux_abi.h"
#include "kernel/core/world/process.h"

namespace barecount {

inline constexpr int64_t kProcessId = 1000;
inline constexpr uint64_t kClockStartSeconds = 1'000'000'000;  // Also the time of every file.

struct CallHandler {
  std::string_view name;
  CallOutcome (*serve)(const SystemCall&, ProcessState&);
  std::optional<Width> only_for = {};
};
using CallHandlers = std::span<const CallHandler>;

CallHandlers descriptor_calls();
CallHandlers memory_calls();
CallHandlers path_calls();
CallHandlers signal_calls();
CallHandlers status_calls();
CallHandlers task_calls();
CallHandlers time_calls();
CallHandlers transfer_calls();

inline CallOutcome end_program(ProcessState& process, const Failure& why) {
  process.failure = why;
  return CallOutcome::Action::End;
}

// ENOSYS, and a line in the report.
CallOutcome refuse_call(const SystemCall& call, ProcessState& process);

template <int64_t kValue>
CallOutcome always(const SystemCall&, ProcessState&) {
  return kValue;
}

// open is openat from the working folder, and so on. `kFlags` follows the `kArguments` of the older call.
template <CallOutcome (*kServeAt)(const SystemCall&, ProcessState&), size_t kArguments, uint32_t kFlags = 0>
CallOutcome from_working_folder(const SystemCall& call, ProcessState& process) {
  SystemCall at{call.abi, call.number, {linux_abi::kAtWorkingFolder}};
  *std::copy_n(call.arguments.begin(), kArguments, at.arguments.begin() + 1) = kFlags;
  return kServeAt(at, process);
}

// A `long` of the call's width.
constexpr int64_t signed_argument(const SystemCall& call, size_t index) {
  return call.abi == Width::Bits64 ? static_cast<int64_t>(call.arguments[index])
                                   : static_cast<int32_t>(call.arguments[index]);
}

// i386 passes it in two.
constexpr int64_t offset_argument(const SystemCall& call, size_t index) {
  return static_cast<int64_t>(call.arguments[index] |
                              (call.abi == Width::Bits32 ? call.arguments[index + 1] << 32 : 0));
}

template <size_t kCount>
std::optional<std::array<uint64_t, kCount>> fetch_words(const ProgramMemory& memory, Width width,
                                                        uint64_t address) {
  if (width == Width::Bits64) return memory.fetch<std::array<uint64_t, kCount>>(address);
  const auto narrow = memory.fetch<std::array<uint32_t, kCount>>(address);
  if (!narrow) return std::nullopt;
  std::array<uint64_t, kCount> words;
  std::ranges::copy(*narrow, words.begin());
  return words;
}

// These two return 0 or -EFAULT.
int64_t store_bytes(ProgramMemory& memory, uint64_t address, std::string_view bytes);
template <size_t kCount>
int64_t store_words(ProgramMemory& memory, Width width, uint64_t address,
                    const std::array<uint64_t, kCount>& words) {
  FirstBytes<sizeof words> bytes;
  for (const uint64_t& word : words) put(bytes, bytes_of(word).substr(0, word_bytes(width)));
  return store_bytes(memory, address, bytes);
}

// A path that the program has passed with a folder's descriptor, and where it leads.
struct PathArgument {
  // `flags` may hold kAtNoFollow and kAtEmptyPath.
  PathArgument(ProcessState& process, uint64_t folder, uint64_t address, uint64_t flags = 0);
  PathArgument(const PathArgument&) = delete;

  // 0 if there is such a node. Tells the report of one that is missing.
  int require_node(const ProcessState& process, bool was_opened = false) const;

  FirstBytes<kMaxPathBytes + 1> text;
  Location place;
};

// What a call does alike, whether it names its file by a path or by a descriptor.
int resize_file(ProcessState& process, FileNode& file, int64_t size);
int change_folder(ProcessState& process, FileNode& folder);
int change_permissions(FileNode& node, uint64_t permissions);

// Returns 0 or -errno.
int64_t fetch_path(const ProgramMemory& memory, uint64_t address, FirstBytes<kMaxPathBytes + 1>& path);

}  // namespace barecount
