// A program's threads and processes under this machine's own Linux, with perf_event_open and without it.
#include <fmt/core.h>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/linux/mocks.h"
#include "tests/linux/programs.h"
#include "tests/support/assemble.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::Ge;
using ::testing::Lt;
using ::testing::SizeIs;

// Its argument says which task does the work: 4,000 page faults, 40 sleeps, and 20 ms in user mode.
constexpr const char* kWorksElsewhere = R"c(
  #define _GNU_SOURCE
  #include <barecount.h>
  #include <pthread.h>
  #include <signal.h>
  #include <stdio.h>
  #include <stdlib.h>
  #include <string.h>
  #include <sys/mman.h>
  #include <sys/time.h>
  #include <sys/wait.h>
  #include <time.h>
  #include <unistd.h>
  static volatile int has_rung;
  static char* self;
  static void ring(int signal) { has_rung = 1; }
  static char* fresh(long pages) {
    char* start = mmap(0, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(start, pages * 4096, MADV_NOHUGEPAGE);
    return start;
  }
  static void touch(volatile char* start, long pages) { while (pages--) start[pages * 4096] = 1; }
  static void* work(void* unused) {
    for (int turn = 0; turn < 40; ++turn) usleep(1000);
    touch(fresh(4000), 4000);
    signal(SIGVTALRM, ring);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 0}, {0, 20000}}, 0);
    for (struct timespec used = {0}; !has_rung || (used.tv_sec == 0 && used.tv_nsec < 20000000);) {
      for (volatile int turn = 0; turn < 3000000; ++turn) {}
      clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    puts("done");
    fflush(stdout);
    return 0;
  }
  static void* work_and_exec(void* unused) { work(0); execl(self, self, "nothing", NULL); abort(); }
  static void* work_and_exit(void* status) { work(0); exit((long)status); }
  static void* marked(void* pages) {
    char* start = fresh((long)pages);
    BARECOUNT_BEGIN("touch");
    touch(start, (long)pages);
    BARECOUNT_END();
    return 0;
  }
  static pthread_t start(void* (*function)(void*), long argument) {
    pthread_t thread;
    pthread_create(&thread, 0, function, (void*)argument);
    return thread;
  }
  int main(int argc, char** argv) {
    int status = 0;
    self = "/proc/thread-self/exe";
  #define IS(name) (strcmp(argv[1], name) == 0)
    if (IS("thread")) pthread_join(start(work, 0), 0);
    if (IS("child")) fork() ? wait(0) : (long)work(0);
    if (IS("orphan") && fork() == 0) setsid(), work(0);
    if (IS("unwaited")) signal(SIGCHLD, SIG_IGN), fork() ? wait(0) : (long)work(0);
    if (IS("killed")) fork() ? wait(0) : (work(0), raise(SIGKILL));
    if (IS("stopped")) {
      const pid_t child = fork();
      if (child == 0) return raise(SIGSTOP), work(0), 0;
      waitpid(child, &status, WUNTRACED);
      return !WIFSTOPPED(status) || kill(child, SIGCONT) || wait(0) != child;
    }
    if (IS("first-leaves")) start(work, 0), pthread_exit(0);
    if (IS("thread-exits")) start(work_and_exit, 0), pause();
    if (IS("thread-execs")) start(work_and_exec, 0), pause();
    if (IS("late-failure")) start(work_and_exit, 3), pthread_exit(0);
    if (IS("daemon") && fork() == 0) setsid(), printf("%d", getpid()), fflush(stdout), pause();
    if (IS("marks-in-turn")) {
      pthread_join(start(marked, 4000), 0);
      fork() ? wait(0) : (marked((void*)2000), _exit(0), 0);
      marked((void*)1000);
    }
    if (IS("marks-at-once")) {
      BARECOUNT_BEGIN("outer");
      pthread_join(start(marked, 1), 0);
      BARECOUNT_END();
    }
    return 0;
  })c";

class OtherTasks : public ::testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
#ifndef __x86_64__
    GTEST_SKIP() << "this machine cannot run x86 programs";
#endif
  }

  Results count(const Words& modes, const Words& options) const {
    compile(folder_ / "p", {"gcc", "-pthread"}, kWorksElsewhere);
    std::string plan;
    for (const std::string& mode : modes) plan += fmt::format("run p as {0} -- {0}\n", mode);
    write_file(folder_ / "my.plan", plan);
    Words arguments{folder_ / "my.plan", "-r", "1"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    return count_under(GetParam() ? Words{} : forbidding(folder_.path(), "perf_event_open"), arguments);
  }

  TemporaryFolder folder_;
};

auto is_one_sample(const auto& matcher) { return AllOf(SizeIs(1), Each(matcher)); }

TEST_P(OtherTasks, AreCountedWholeAndOnce) {
  const Words modes{"thread",  "child",        "orphan",       "unwaited",    "killed",
                    "stopped", "first-leaves", "thread-exits", "thread-execs"};
  const Results run = count(modes, {"-e", "page-faults,context-switches,task-clock,user_time"});
  ASSERT_EQ(run.status, 0) << run.errors;
  for (const std::string& mode : modes) {
    SCOPED_TRACE(mode);
    const auto samples = [&](const char* event) { return run.count(mode, event).numbers("samples"); };
    EXPECT_THAT(samples("page-faults"), is_one_sample(AllOf(Ge(4000), Lt(5000))));
    // A sleep can be over before the task has left its core.
    EXPECT_THAT(samples("context-switches"), is_one_sample(Ge(20)));
    EXPECT_THAT(samples("task-clock"), is_one_sample(Ge(19'000'000)));
    EXPECT_THAT(samples("user_time"), is_one_sample(Ge(20'000'000)));
    EXPECT_EQ(run.program(mode).text("output"), "done\n");
  }
}

TEST_P(OtherTasks, MayUseMarkersOneAtATime) {
  const Results run = count({"marks-in-turn", "marks-at-once"}, {"-e", "page-faults"});
  EXPECT_THAT(run.count("marks-in-turn", "page-faults", "touch").numbers("samples"),
              is_one_sample(AllOf(Ge(4000 + 2000 + 1000), Lt(7050))));
  const Record overlapping = run.count("marks-at-once", "page-faults");
  EXPECT_EQ(overlapping.text("status"), "unsupported");
  EXPECT_TRUE(has(overlapping.text("reason"), "another thread or process ran a marker while region 'outer'"));
}

INSTANTIATE_TEST_SUITE_P(WithPerfOrNot, OtherTasks, ::testing::Bool());

using OtherTasksRefusal = OtherTasks;

TEST_P(OtherTasksRefusal, FollowsALateFailureOrADaemon) {
  const Results run = count({"late-failure", "daemon"}, {"-e", "page-faults", "--timeout", "2"});
  EXPECT_EQ(run.status, 1);
  EXPECT_TRUE(has(run.count("late-failure", "page-faults").text("reason"), "exited with status 3"));
  EXPECT_TRUE(has(run.count("daemon", "page-faults").text("reason"), "left behind was stopped after 2 s"));
  const std::string daemon = run.program("daemon").text("output");
  ASSERT_FALSE(daemon.empty());
  // It stays a zombie where process 1 reaps nothing.
  const std::string state = run_to_end({{"cat", "/proc/" + daemon + "/stat"}}, kTimeLimit).output;
  EXPECT_TRUE(state.empty() || has(state, ") Z ")) << state;
}

TEST_P(OtherTasksRefusal, FollowsMarkersOfTheOtherWidth) {
  const Words shell{"/bin/sh", "-e", "page-faults", "--", "-c"};
  const auto count_child = [&](int width) {
    Words arguments = shell;
    arguments.push_back(assemble(folder_ / "two", width, kTwoRegions).string() + " && true");
    return count_under({}, arguments);
  };
  EXPECT_THAT(count_child(64).count("sh", "page-faults", "touch").numbers("samples"),
              AllOf(SizeIs(3), Each(Ge(3 + 4))));
  EXPECT_TRUE(has(count_child(32).count("sh", "page-faults").text("reason"), "the other width"));
}

INSTANTIATE_TEST_SUITE_P(WithPerf, OtherTasksRefusal, ::testing::Values(true));

}  // namespace
}  // namespace barecount::testing
