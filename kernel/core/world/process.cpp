#include "kernel/core/world/process.h"

#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

constexpr size_t kCallNumbers = 1024;

class HandlerIndex {
 public:
  HandlerIndex() {
    for (const CallHandlers group : {descriptor_calls(), memory_calls(), path_calls(), signal_calls(),
                                     status_calls(), task_calls(), time_calls(), transfer_calls()}) {
      for (const Width abi : {Width::Bits32, Width::Bits64}) add(group, abi);
    }
  }

  const CallHandler* find(Width abi, uint64_t number) const {
    return number < kCallNumbers ? handlers_[abi == Width::Bits64][static_cast<size_t>(number)] : nullptr;
  }

 private:
  void add(CallHandlers group, Width abi) {
    for (size_t number = 0; number < kCallNumbers; ++number) {
      const std::string_view name = system_call_name(abi, number);
      if (name.empty()) continue;
      for (const CallHandler& handler : group) {
        if (handler.name == name && handler.only_for.value_or(abi) == abi)
          handlers_[abi == Width::Bits64][number] = &handler;
      }
    }
  }

  std::array<std::array<const CallHandler*, kCallNumbers>, 2> handlers_{};
};

const HandlerIndex& handler_index() {
  static const HandlerIndex index;
  return index;
}

// Libraries try these, and do the same work without them.
bool is_optional_call(const SystemCall& call, std::string_view name) {
  constexpr uint32_t kSetName = 15, kGetName = 16, kLocalSocket = 1, kStreamAsForNscd = 02004001;
  const auto first = static_cast<uint32_t>(call.arguments[0]);
  if (name == "prctl") return first == kSetName || first == kGetName;
  if (name == "socket") return first == kLocalSocket && call.arguments[1] == kStreamAsForNscd;
  return name == "set_robust_list" || name == "rseq" || name == "clone3" || name == "membarrier";
}

// The argument that holds a file's name.
std::optional<size_t> path_argument(std::string_view name) {
  if (name == "openat2" || name == "execveat") return 1;
  if (name == "execve") return 0;
  return std::nullopt;
}

}  // namespace

Status ProcessState::start(const Inputs& inputs) {
  handler_index();  // So that no window holds its making.
  TRY(files.fill(inputs));
  working_folder = &FileTree::hold(files.first_working_folder());
  if (descriptors.open(files.standard_input(), linux_abi::kReadOnly) < 0 ||
      descriptors.open(files.output(), linux_abi::kWriteOnly) < 0 ||
      descriptors.open(files.output(), linux_abi::kWriteOnly) < 0)
    return fail("this machine's memory cannot hold its files");
  return Done{};
}

Failure ProcessState::explained(Failure ending) const {
  if (!refused_task.empty())
    print(ending.reason, ", after it was refused a second ", refused_task, ": there is no scheduler here");
  return ending;
}

CallOutcome refuse_call(const SystemCall& call, ProcessState& process) {
  const std::string_view name = system_call_name(call.abi, call.number);
  if (process.transcript && !is_optional_call(call, name)) {
    FirstBytes<kMaxPathBytes + 1> path;
    if (const auto place = path_argument(name)) fetch_path(process.memory, call.arguments[*place], path);
    process.transcript->note_unserved(call.abi, call.number, path);
  }
  return -ENOSYS;
}

CallOutcome serve_system_call(const SystemCall& call, ProcessState& process) {
  const CallHandler* const handler = handler_index().find(call.abi, call.number);
  const CallOutcome outcome = handler ? handler->serve(call, process) : refuse_call(call, process);
  if (process.memory.ran_out_of_memory())
    process.note("a call failed, because this machine's memory ran out");
  return outcome;
}

bool is_served(Width abi, uint64_t number) { return handler_index().find(abi, number) != nullptr; }

}  // namespace barecount
