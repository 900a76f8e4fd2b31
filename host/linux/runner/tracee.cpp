#include "host/linux/runner/tracee.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <utility>

#include "host/linux/runner/executable.h"
#include "host/linux/runner/filter.h"
#include "host/linux/system.h"
#include "host/system/descriptor.h"
#include "kernel/core/base/words.h"
#include "kernel/core/program/layout.h"

namespace barecount::under_linux {
namespace {

constexpr int kCallStop = SIGTRAP | 0x80;

volatile std::sig_atomic_t alarm_rang = 0;

// Nothing wakes the runner before the limit, since that could disturb the sample. The alarm then repeats, in
// case it comes just before a wait.
void set_alarm(Clock::duration wait) {
  const int64_t micros = std::chrono::ceil<std::chrono::microseconds>(wait).count();
  const itimerval timer{.it_interval = {1, 0}, .it_value = {micros / 1'000'000, micros % 1'000'000}};
  alarm_rang = 0;
  setitimer(ITIMER_REAL, &timer, nullptr);
}

// What a child could not do before exec, in memory that it shares with us.
struct ChildError {
  const char* action;
  int error;
};

ChildError& child_error() {
  static void* const page =
      mmap(nullptr, sizeof(ChildError), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  check_call(page == MAP_FAILED ? -1 : 0, "map memory");
  return *static_cast<ChildError*>(page);
}

void require(long result, const char* action) {
  if (result >= 0) return;
  child_error() = {action, errno};
  _exit(1);
}

void open_standard_files(const Descriptor& input) {
  require(dup2(input.is_open() ? input.number() : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO),
          "open /dev/null");
  require(dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO), "open /dev/null");
  require(dup2(STDOUT_FILENO, STDERR_FILENO), "open /dev/null");
  close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
}

void add_words(std::vector<std::string>& words, std::string_view quoted) {
  while (!quoted.empty()) {
    StringSink word;
    checked(take_word(quoted, word));
    words.push_back(word.text);
  }
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

// What exec is given. In the image's world, the tracer replaces all of it.
struct Invocation {
  explicit Invocation(const Launch& launch) : arguments{std::string{launch.workload.name}} {
    const Inputs& inputs = *launch.workload.inputs;
    if (launch.world == World::Image) return;
    add_words(arguments, launch.workload.arguments);
    add_words(environment, inputs.environment);
    const size_t named = environment.size();
    for (char** variable = environ; *variable; ++variable) {
      const std::string_view own = *variable, name = own.substr(0, own.find('=') + 1);
      const auto replaces_it = [&](const std::string& other) { return other.starts_with(name); };
      if (std::ranges::none_of(std::span{environment}.first(named), replaces_it))
        environment.emplace_back(own);
    }
    if (inputs.standard_input) input = memory_file_with(*inputs.standard_input);
  }

  std::vector<std::string> arguments, environment;
  Descriptor input;
};

[[noreturn]] void become(const Launch& launch, int executable, Invocation& invocation, const Filter& filter) {
  const bool in_image_world = launch.world == World::Image;
  const std::vector<char*> arguments = pointers_to(invocation.arguments),
                           environment = pointers_to(invocation.environment);
  open_standard_files(invocation.input);
  cpu_set_t cores{};
  CPU_SET(launch.cpu, &cores);
  require(sched_setaffinity(0, sizeof cores, &cores), "pin it to its core");
  // The tracer must be able to stop it on the same core.
  if (sched_param priority{}; sched_getparam(0, &priority) == 0 && priority.sched_priority > 1) {
    --priority.sched_priority;
    require(sched_setparam(0, &priority), "lower its priority");
  }
  // The older layout keeps the vDSO away from the addresses that the image's world gives out.
  require(personality(ADDR_NO_RANDOMIZE | (in_image_world ? ADDR_COMPAT_LAYOUT : 0)),
          "turn address randomisation off, which a container may forbid");
  if (rlimit stack{}; in_image_world && getrlimit(RLIMIT_STACK, &stack) == 0) {
    stack.rlim_cur = std::min<rlim_t>(kStackBytes, stack.rlim_max);
    require(setrlimit(RLIMIT_STACK, &stack), "set the size of its stack");
  }
  require(ptrace(PTRACE_TRACEME, 0, 0, 0),
          "trace it, which a debugger, a container or kernel.yama.ptrace_scope may forbid");
  raise(SIGSTOP);

  const sock_fprog program{static_cast<uint16_t>(filter.size()), const_cast<sock_filter*>(filter.data())};
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up privileges");
  // Without the flag, Linux may turn on SSBD and STIBP for the program, which the image does not.
  require(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program),
          "filter its system calls");
  execveat(executable, "", arguments.data(), environment.data(), AT_EMPTY_PATH);
  child_error() = {errno == ENOENT ? "find its dynamic loader" : "execute it", errno};
  _exit(1);
}

void check_ending(int status) {
  if (WIFSIGNALED(status)) {
    throw RunError{as_string("it died of signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ')')};
  }
  if (WEXITSTATUS(status) != 0) throw RunError{as_string("it exited with status ", WEXITSTATUS(status))};
}

}  // namespace

Tracee::Child::~Child() {
  alarm(0);
  if (id <= 0) return;
  kill(id, SIGKILL);
  int status = 0;
  do {
    ptrace(PTRACE_CONT, id, 0, 0);
  } while (waitpid(id, &status, 0) == id && WIFSTOPPED(status));
}

Tracee::Tracee(const Launch& launch, const Descriptor& executable) : launch_(launch) {
  start(executable);
  struct sigaction on_alarm {};
  on_alarm.sa_handler = [](int) { alarm_rang = 1; };
  sigaction(SIGALRM, &on_alarm, nullptr);
  deadline_.emplace(id(), std::chrono::seconds{launch.timeout_seconds});
  set_alarm(std::chrono::seconds{launch.timeout_seconds});
}

void Tracee::start(const Descriptor& executable) {
  const Filter& filter = launch_.world == World::Linux ? marker_filter()
                         : launch_.shows_every_call    ? every_call_filter()
                                                       : image_filter();
  Invocation invocation{launch_};
  child_error() = {};
  child_.id = fork();
  check_call(child_.id, "start a process");
  if (child_.id == 0) become(launch_, executable.number(), invocation, filter);

  int status = wait();
  if (WIFSTOPPED(status)) {
    constexpr long kOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
                              PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD;
    check_call(ptrace(PTRACE_SETOPTIONS, id(), 0, kOptions), "trace it");
  }
  while (WIFSTOPPED(status) && status >> 16 != PTRACE_EVENT_EXEC) status = resume(false);
  if (!WIFSTOPPED(status)) {
    if (!child_error().action) throw RunError{"Linux could not load it"};
    throw RunError{as_string("cannot ", child_error().action, ": ", std::strerror(child_error().error))};
  }
  // ptrace waits until the task has left its core, so that this switch lies before the window.
  check_call(ptrace(PTRACE_PEEKUSER, id(), offsetof(user, regs.cs), 0), "trace it");
}

user_regs_struct Tracee::registers() const {
  user_regs_struct registers{};
  check_call(ptrace(PTRACE_GETREGS, id(), 0, &registers), "read its registers");
  return registers;
}

void Tracee::set_registers(const user_regs_struct& registers) {
  check_call(ptrace(PTRACE_SETREGS, id(), 0, &registers), "set its registers");
}

bool Tracee::substitute(const SystemCall& call) {
  const user_regs_struct own = registers();
  user_regs_struct other = own;
  other.orig_rax = call.number;
  const std::array places =
      call.abi == Width::Bits64
          ? std::array{&other.rdi, &other.rsi, &other.rdx, &other.r10, &other.r8, &other.r9}
          : std::array{&other.rbx, &other.rcx, &other.rdx, &other.rsi, &other.rdi, &other.rbp};
  for (size_t index = 0; index < places.size(); ++index) *places[index] = call.arguments[index];
  set_registers(other);
  const int status = resume(true);
  if (!WIFSTOPPED(status) || WSTOPSIG(status) != kCallStop)
    throw RunError{"it was killed inside a system call"};
  const auto result = static_cast<int64_t>(registers().rax);
  set_registers(own);
  return result >= 0;
}

// Linux skips call -1, and leaves RAX as it is.
void Tracee::answer(int64_t result) {
  user_regs_struct answered = registers();
  answered.orig_rax = UINT64_MAX;
  answered.rax = static_cast<uint64_t>(result);
  set_registers(answered);
}

int Tracee::wait() {
  int status = 0;
  while (true) {
    if (alarm_rang && deadline_) {
      const Clock::duration left = deadline_->charge(Clock::duration::max());
      if (left <= Clock::duration::zero()) {
        throw RunError{as_string("it was stopped after ", launch_.timeout_seconds,
                                 " s: raise --timeout if it does end")};
      }
      set_alarm(left + std::chrono::milliseconds{10});
    }
    if (waitpid(id(), &status, 0) >= 0) break;
    check_call(errno == EINTR ? 0 : -1, "wait for it");
  }
  if (!WIFSTOPPED(status)) child_.id = 0;
  return status;
}

int Tracee::resume(bool at_every_call) {
  // This fails only for a task that has been killed, which the wait then tells.
  ptrace(at_every_call ? PTRACE_SYSCALL : PTRACE_CONT, id(), 0, std::exchange(pending_signal_, 0));
  ++stops_;
  return wait();
}

Stop Tracee::run_to_stop(bool at_every_call) {
  const int status = resume(at_every_call);
  if (!WIFSTOPPED(status)) {
    check_ending(status);
    return {Stop::Kind::Exit};
  }
  const int event = status >> 16;
  if (event == PTRACE_EVENT_SECCOMP || WSTOPSIG(status) == kCallStop) return stop_in_call();
  if (event == PTRACE_EVENT_EXIT) {
    unsigned long ending = 0;
    check_call(ptrace(PTRACE_GETEVENTMSG, id(), 0, &ending), "read its exit status");
    check_ending(static_cast<int>(ending));
    return {Stop::Kind::Exit};
  }
  if (event != 0) return {};
  pending_signal_ = WSTOPSIG(status);
  return {Stop::Kind::Signal};
}

Stop Tracee::stop_in_call() {
  __ptrace_syscall_info info{};
  check_call(ptrace(PTRACE_GET_SYSCALL_INFO, id(), sizeof info, &info),
             "read its system call, as Linux 5.3 and later allow");
  if (info.op == PTRACE_SYSCALL_INFO_EXIT) {
    // The first return is from exec, and is the entry.
    return entered_ ? Stop{Stop::Kind::Return, *entered_, info.exit.rval} : Stop{};
  }

  // A seccomp stop has the same first fields as an entry.
  SystemCall call{.abi = info.arch == AUDIT_ARCH_I386 ? Width::Bits32 : Width::Bits64,
                  .number = info.entry.nr};
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    call.arguments[index] = info.entry.args[index] & (call.abi == Width::Bits32 ? UINT32_MAX : UINT64_MAX);
  }
  entered_ = call;
  return {info.op == PTRACE_SYSCALL_INFO_ENTRY ? Stop::Kind::Other : Stop::Kind::Request, call};
}

std::string Tracee::read(uint64_t address, size_t size) const {
  std::string bytes(size, '\0');
  const iovec here{bytes.data(), size};
  const iovec there{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
  bytes.resize(static_cast<size_t>(std::max<ssize_t>(0, process_vm_readv(id(), &here, 1, &there, 1, 0))));
  return bytes;
}

std::string Tracee::read_string(uint64_t address, size_t most) const {
  const std::string bytes = read(address, most);
  return bytes.substr(0, bytes.find('\0'));
}

}  // namespace barecount::under_linux
