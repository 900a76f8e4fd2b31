#include "kernel/core/world/process.h"

#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

constexpr size_t kCallNumbers = 1024;

class HandlerIndex {
 public:
  HandlerIndex() {
    for (const CallHandlers group :
         {descriptor_calls(), memory_calls(), path_calls(), signal_calls(), status_calls(), task_calls(),
          time_calls(), transfer_calls(), wait_calls()}) {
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

// glibc makes these two calls in this order as it starts, and goes on without them.
bool is_part_of_start_up(const ProcessState& process, std::string_view name) {
  return (name == "set_robust_list" && follows(process, "set_tid_address")) ||
         (name == "rseq" && follows(process, "set_robust_list"));
}

// The argument that holds a file's name.
std::optional<size_t> path_argument(std::string_view name) {
  if (name == "openat2" || name == "execveat") return 1;
  if (name == "execve") return 0;
  return std::nullopt;
}

}  // namespace

Status ProcessState::start(const Inputs& inputs, std::string_view program_name) {
  handler_index();  // So that no window holds its making.
  TRY(files.fill(inputs));
  given_files = inputs.files;
  put(name, program_name.substr(program_name.rfind('/') + 1));
  working_folder = &FileTree::hold(files.first_working_folder());
  if (descriptors.open(files.standard_input(), linux_abi::kReadOnly | linux_abi::kLargeFile) < 0 ||
      descriptors.open(files.output(), linux_abi::kWriteOnly) < 0 ||
      descriptors.duplicate(*descriptors[1], 0, false) < 0)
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
  if (process.transcript && !is_part_of_start_up(process, name)) {
    FirstBytes<kMaxPathBytes + 1> path;
    if (const auto place = path_argument(name)) fetch_path(process.memory, call.arguments[*place], path);
    process.transcript->note_unserved(call.abi, call.number, path);
  }
  return -ENOSYS;
}

CallOutcome serve_system_call(const SystemCall& call, ProcessState& process) {
  const CallHandler* const handler = handler_index().find(call.abi, call.number);
  process.files.set_clock(process.milliseconds);
  const CallOutcome outcome = handler ? handler->serve(call, process) : refuse_call(call, process);
  process.previous_call = call;
  if (process.memory.ran_out_of_memory())
    process.note("a call failed, because this machine's memory ran out");
  return outcome;
}

bool is_served(Width abi, uint64_t number) { return handler_index().find(abi, number) != nullptr; }

}  // namespace barecount
