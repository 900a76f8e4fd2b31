#include "tests/linux/mocks.h"

#include "tests/linux/programs.h"

namespace barecount::testing {

Words forbidding(const Path& folder, const std::string& call) {
  return {compile(folder / ("forbid-" + call), {"gcc", "-DCALL=SYS_" + call}, R"(
    #include <errno.h>
    #include <linux/filter.h>
    #include <linux/seccomp.h>
    #include <sys/prctl.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    int main(int argc, char** argv) {
      struct sock_filter rules[] = {
          BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, CALL, 0, 1),
          BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
      struct sock_fprog filter = {4, rules};
      return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &filter) || execv(argv[1], argv + 1);
    })")};
}

Words with_filtered_pmu(const Path& folder) {
  create_directories(folder / "sources/cpu/format");
  write_file(folder / "sources/cpu/type", "4\n");
  write_file(folder / "sources/cpu/format/event", "config:0-35\n");
  const Path mock = compile(folder / "filtered-pmu", {"gcc"}, R"(
    #define _GNU_SOURCE
    #include <errno.h>
    #include <linux/filter.h>
    #include <linux/perf_event.h>
    #include <linux/seccomp.h>
    #include <sched.h>
    #include <signal.h>
    #include <stdio.h>
    #include <string.h>
    #include <sys/ioctl.h>
    #include <sys/mount.h>
    #include <sys/prctl.h>
    #include <sys/syscall.h>
    #include <sys/uio.h>
    #include <unistd.h>

    static void replace_event(const struct seccomp_notif* call) {
      struct { unsigned type, size; unsigned long config; } event;
      const struct iovec ours = {&event, sizeof event}, theirs = {(void*)call->data.args[0], sizeof event};
      if (process_vm_readv(call->pid, &ours, 1, &theirs, 1, 0) < 0 || event.type != PERF_TYPE_RAW) return;
      event.type = PERF_TYPE_SOFTWARE;
      event.config = event.config == 0xC0 ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_DUMMY;
      process_vm_writev(call->pid, &ours, 1, &theirs, 1, 0);
    }

    static int reads_group(const struct seccomp_notif* call) {
      char path[64], target[64] = "";
      sprintf(path, "/proc/%d/fd/%d", call->pid, (int)call->data.args[0]);
      return call->data.args[2] > 8 && readlink(path, target, 63) > 0 && strstr(target, "[perf_event]");
    }

    static void serve(int listener) {
      for (unsigned reads = 0;;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0) continue;
        if (call.data.nr == SYS_perf_event_open) replace_event(&call);
        const int fails = call.data.nr == SYS_read && reads_group(&call) && ++reads % 3 != 0;
        struct seccomp_notif_resp answer = {call.id, 0, fails ? -ECHILD : 0, fails ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
      }
    }

    int main(int argc, char** argv) {
      struct perf_event_attr trial = {.type = PERF_TYPE_SOFTWARE, .size = sizeof trial, .exclude_kernel = 1};
      if ((unshare(CLONE_NEWNS) && unshare(CLONE_NEWUSER | CLONE_NEWNS)) ||
          mount(0, "/", 0, MS_REC | MS_PRIVATE, 0) ||
          mount(argv[1], "/sys/bus/event_source/devices", 0, MS_BIND, 0) ||
          syscall(SYS_perf_event_open, &trial, 0, -1, -1, PERF_FLAG_FD_CLOEXEC) < 0)
        return 77;
      struct sock_filter rules[] = {
          BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_read, 2, 0),
          BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_perf_event_open, 1, 0), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
          BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF)};
      struct sock_fprog filter = {5, rules};
      prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
      const int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
      if (listener < 0) return 77;
      if (fork() != 0) return execv(argv[2], argv + 2);
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      serve(listener);
    })");
  return {mock, folder / "sources"};
}

Words with_memfd_noexec(int level) {
  const std::string script = R"(
    own='unshare --pid --fork --kill-child --mount-proc'
    $own sh -c "echo $0 >/proc/sys/vm/memfd_noexec" || exit 77
    exec $own sh -c 'echo $0 >/proc/sys/vm/memfd_noexec && "$@"' "$0" "$@")";
  return {"sh", "-c", script, std::to_string(level)};
}

Results count_under(const Words& mock, const Words& arguments) {
  Words words = mock;
  words.insert(words.end(), {command_path(), "linux", "-o", "-"});
  words.insert(words.end(), arguments.begin(), arguments.end());
  Results run{run_to_end({words}, kTimeLimit), {}};
  run.records = parse_json_lines(run.output);
  return run;
}

}  // namespace barecount::testing
