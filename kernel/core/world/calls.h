// What the files that serve system calls share. A handler returns what Linux would: a value, or -errno.
#pragma once

#include "kernel/core/program/layout.h"
#include "kernel/core/world/linux_abi.h"
#include "kernel/core/world/process.h"

namespace barecount {

inline constexpr int32_t kProcessId = 1000;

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
CallHandlers wait_calls();

inline CallOutcome end_program(ProcessState& process, const Failure& why) {
  process.failure = why;
  return CallOutcome::Action::End;
}

// ENOSYS, and a line in the report.
CallOutcome refuse_call(const SystemCall& call, ProcessState& process);

// For a use of a served call that Linux may know, and we do not.
int64_t refuse_request(const ProcessState& process, int error, const auto&... request) {
  process.note(request..., " is not served here, and failed");
  return error;
}

// For a call that describes the user or the machine.
template <CallOutcome (*kServe)(const SystemCall&, ProcessState&)>
CallOutcome fixed_answer(const SystemCall& call, ProcessState& process) {
  if (process.transcript) process.transcript->fixed_answers.add(system_call_name(call.abi, call.number));
  return kServe(call, process);
}

// 0 if that argument is 0 or the program's id.
inline int require_own_process(const SystemCall& call, const ProcessState& process, size_t index) {
  const auto id = static_cast<int32_t>(call.arguments[index]);
  if (id == 0 || id == kProcessId) return 0;
  process.note(system_call_name(call.abi, call.number), " got ESRCH: there is no other process here");
  return -ESRCH;
}

inline bool follows(const ProcessState& process, std::string_view call) {
  return system_call_name(process.previous_call.abi, process.previous_call.number) == call;
}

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

// A `long` of that width.
constexpr int64_t as_signed(Width width, uint64_t word) {
  return width == Width::Bits64 ? static_cast<int64_t>(word) : static_cast<int32_t>(word);
}
constexpr int64_t signed_argument(const SystemCall& call, size_t index) {
  return as_signed(call.abi, call.arguments[index]);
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

  // 0 if there is such a node, or the folder for one. The report names one that may exist under Linux.
  int require_node(ProcessState& process) const;
  int require_folder(ProcessState& process) const { return place.error != 0 ? require_node(process) : 0; }

  FirstBytes<kMaxPathBytes + 1> text;
  const FileNode* start;  // Of a relative path.
  Location place;
};

// What a call does alike, whether it names its file by a path or by a descriptor.
int resize_file(ProcessState& process, FileNode& file, int64_t size);
int change_folder(ProcessState& process, FileNode& folder);
int change_permissions(const SystemCall& call, ProcessState& process, FileNode& node, uint64_t permissions);
// The user and the group are the arguments from `first` on.
int change_owner(const SystemCall& call, ProcessState& process, size_t first);

// Passes `error` on, and explains an EROFS.
int noting_read_only(const SystemCall& call, const ProcessState& process, const FileNode& node, int error);

struct LockCommand {
  enum class Action : uint8_t { Test, Set, Wait };

  Action action;
  bool has_wide_offsets, is_of_open_file;
};
CallOutcome serve_record_lock(const SystemCall& call, ProcessState& process, OpenFile& file,
                              LockCommand command);
CallOutcome serve_fcntl(const SystemCall& call, ProcessState& process, OpenFile& file);
CallOutcome serve_ioctl(const SystemCall& call, ProcessState& process, OpenFile& file);
CallOutcome serve_flock(const SystemCall& call, ProcessState& process, OpenFile& file);

// Returns 0 or -errno.
int64_t fetch_path(const ProgramMemory& memory, uint64_t address, FirstBytes<kMaxPathBytes + 1>& path);

}  // namespace barecount
