// Every way in which a run can end, with a script in QEMU's place.
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <csignal>
#include <thread>

#include "tests/host/logs.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

constexpr const char* kHang = "exec sleep 600";

class Ending : public ::testing::Test {
 protected:
  Command run_with(const std::vector<std::string>& records, const std::string& then,
                   const Words& options = {}) {
    write_file(folder / "log", log_of(records));
    write_file(folder / "qemu", "#!/bin/sh\necho $$ >pid\ncat log\n" + then + "\n");
    permissions(folder / "qemu", std::filesystem::perms::owner_all);
    Words words{command_path(), "run", "loop", "--cpu", "ideal", "--qemu", "./qemu", "-o", "results"};
    words.insert(words.end(), options.begin(), options.end());
    return {words, {"TMPDIR=" + temporary.path().string()}, folder.path()};
  }

  static void read_until(Process& process, const std::string& part) {
    for (std::string output; !has(output, part);) {
      const std::string more = process.read(Clock::now() + kTimeLimit).value_or("");
      ASSERT_NE(more, "") << process.errors();
      output += more;
    }
  }

  static int wait_for(Process& process) {
    while (!process.read(Clock::now() + kTimeLimit).value_or("").empty()) continue;
    return process.end();
  }

  void expect_qemu_gone() {
    const Descriptor qemu{static_cast<int>(syscall(SYS_pidfd_open, std::stoi(read_text(folder / "pid")), 0))};
    pollfd exited{qemu.number(), POLLIN, 0};
    EXPECT_TRUE(!qemu.is_open() || poll(&exited, 1, 60'000) == 1);
  }

  void expect_only_the_results_left(size_t records) {
    expect_qemu_gone();
    EXPECT_TRUE(is_empty(temporary.path()));
    EXPECT_EQ(parse_json_lines(read_text(folder / "results")).size(), records);
  }

  TemporaryFolder folder, temporary;
};

TEST_F(Ending, TheEndRecordEndsQemu) {
  const Finished run = run_to_end(run_with({kMachine, kExactCount, kEnd}, kHang), kTimeLimit);
  EXPECT_EQ(run.status, 0) << run.errors;
  expect_only_the_results_left(3);
}

TEST_F(Ending, ATimeLimitNamesTheSample) {
  const Finished run =
      run_to_end(run_with({kMachine, kExactCount, kProgress}, kHang, {"--timeout", "1"}), kTimeLimit);
  EXPECT_EQ(run.status, 1);
  EXPECT_TRUE(has(run.errors, "more than 1 s (loop, pass 1 of 2, sample 1 of 3): raise --timeout"));
  EXPECT_TRUE(has(run.output, "exact"));
  expect_only_the_results_left(2);
}

// With --timeout 1 the command allows 5 s of silence. The sample ends a little after the stop does.
TEST_F(Ending, AStopIsNoTimeOut) {
  write_file(folder / "rest", frame(3, kEnd));
  Process run{run_with({kMachine, kExactCount, kProgress}, "kill -STOP $$; cat rest", {"--timeout", "1"})};
  read_until(run, "exact");
  kill(run.id(), SIGSTOP);
  std::this_thread::sleep_for(std::chrono::milliseconds{5500});
  kill(run.id(), SIGCONT);
  std::this_thread::sleep_for(std::chrono::milliseconds{700});
  kill(std::stoi(read_text(folder / "pid")), SIGCONT);
  EXPECT_EQ(wait_for(run), 0) << run.errors();
  expect_only_the_results_left(3);
}

// dd leaves the pipe non-blocking, as QEMU does. A pipe holds 64 KiB.
TEST_F(Ending, NoOutputIsLostDuringAStop) {
  write_file(folder / "rest", std::string(200'000, '\n') + frame(3, kEnd));
  write_file(folder / "last", frame(2, kExactCount) + frame(0, kProgress));
  Process run{
      run_with({kMachine}, "dd if=last oflag=nonblock; until [ -e go ]; do sleep 0.01; done; cat rest")};
  read_until(run, "exact");
  kill(run.id(), SIGSTOP);
  write_file(folder / "go", "");
  std::this_thread::sleep_for(std::chrono::milliseconds{500});
  kill(run.id(), SIGCONT);
  EXPECT_EQ(wait_for(run), 0) << run.errors();
}

TEST_F(Ending, ASignalEndsQemuAndThenTheCommand) {
  const rlimit no_core_dump{};
  setrlimit(RLIMIT_CORE, &no_core_dump);
  for (const int signal :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ, SIGXCPU, SIGUSR1, SIGALRM, SIGRTMIN + 1}) {
    std::signal(signal, SIG_DFL);  // The tests themselves may run under nohup.
    Process run{run_with({kMachine, kExactCount, kProgress}, kHang)};
    read_until(run, "exact");
    kill(run.id(), signal);
    EXPECT_EQ(wait_for(run), 128 + signal);
    expect_only_the_results_left(2);
  }
}

TEST_F(Ending, QemuDoesNotOutliveAKilledCommand) {
  Process run{run_with({kMachine, kExactCount, kProgress}, kHang)};
  read_until(run, "exact");
  run.end();
  expect_qemu_gone();
}

TEST_F(Ending, AClosedPipeEndsQemu) {
  Command command = run_with({kMachine, kProgress}, kHang);
  command.words = {"sh", "-c", shell_quoted(command.words) + " | head -n 1"};
  EXPECT_TRUE(has(run_to_end(command, kTimeLimit).output, "Some CPU"));
  expect_only_the_results_left(1);
}

TEST_F(Ending, QemusDeathIsExplainedInItsOwnWords) {
  const Finished run = run_to_end(run_with({kMachine}, "echo no such device >&2; exit 3"), kTimeLimit);
  EXPECT_EQ(run.status, 1);
  EXPECT_TRUE(has(run.errors, "QEMU ended with status 3"));
  EXPECT_TRUE(has(run.errors, "| no such device"));
  expect_only_the_results_left(1);
}

TEST_F(Ending, AResetIsNoSuccess) {
  const Finished run = run_to_end(run_with({kMachine, kProgress}, "exit 0"), kTimeLimit);
  EXPECT_EQ(run.status, 1);
  EXPECT_TRUE(has(run.errors, "in loop, pass 1 of 2, sample 1 of 3: the machine was reset"));
}

TEST_F(Ending, TheKernelsFaultIsShown) {
  const Finished run =
      run_to_end(run_with({kMachine, R"({"type":"error","text":"#GP~at~0x10"})", kEnd}, kHang), kTimeLimit);
  EXPECT_EQ(run.status, 1);
  EXPECT_TRUE(has(run.errors, "the kernel: #GP at 0x10"));
}

}  // namespace
}  // namespace barecount::testing
