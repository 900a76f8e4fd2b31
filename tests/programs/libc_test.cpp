// Static C and C++ programs. The trap flag and the counters are independent, so each checks the other.
#include "tests/programs/compile.h"
#include "tests/support/assemble.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

constexpr const char* kFib = R"(
#include <stdio.h>
#include <stdlib.h>
static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
int main(int argc, char** argv) { printf("%d\n", fib(argc > 1 ? atoi(argv[1]) : 0)); return 0; }
)";

constexpr const char* kStreams = R"(
#include <iostream>
#include <string>
#include <vector>
int main(int, char** argv) {
  std::vector<int> numbers(100000, 5);
  std::cout << std::stoi(argv[1]) * 5 + numbers[7] << std::endl;
}
)";

constexpr const char* kThrower = R"(
#include <cstdio>
#include <stdexcept>
int main(int, char** argv) {
  try { throw std::runtime_error{argv[1]}; } catch (const std::exception& error) { std::puts(error.what()); }
}
)";

constexpr const char* kCurious = R"(
#include <pthread.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
static void* nothing(void* unused) { return unused; }
int main(void) {
  pthread_t thread;
  unsigned char turns;
  struct timespec first, second;
  getrandom(&turns, 1, 0);
  for (volatile int turn = 0; turn < turns; turn = turn + 1) {}
  clock_gettime(CLOCK_MONOTONIC, &first);
  clock_gettime(CLOCK_MONOTONIC, &second);
  printf("%ld %d ", second.tv_nsec - first.tv_nsec, fopen("/etc/hostname", "r") == NULL);
  printf("%d %d %d\n", fork() < 0, pthread_create(&thread, NULL, nothing, NULL) != 0, getchar());
}
)";

const std::string kGcc = "x86_64-linux-gnu-gcc";

TEST(Libc, GivesOneCountThatTheReferenceMakesExact) {
  const TemporaryFolder folder;
  const Words programs{
      compile(folder / "glibc", {kGcc, "-O2", "-static"}, kFib),
      compile(folder / "pie", {kGcc, "-O2", "-static-pie"}, kFib),
      compile(folder / "i386", {kGcc, "-O2", "-static", "-m32"}, kFib),
      compile(folder / "musl", {"musl-gcc", "-O2", "-static"}, kFib),
      compile(folder / "streams", {"x86_64-linux-gnu-g++", "-O2", "-static"}, kStreams, ".cpp")};
  std::string plan = "events instructions\nreference on\nsamples 100\n";
  for (const Path program : programs) {
    plan += "run " + program.filename().string() + " -- 10\n";
    if (!is_full_run()) plan += "samples 3\n";
  }
  write_file(folder / "all.plan", plan);
  const Results results = run_on("skylake", {folder / "all.plan", "--check"});
  EXPECT_EQ(results.count("glibc", "instructions").numbers("samples").size(), 100U);
  EXPECT_EQ(results.status, 0) << results.output << results.errors;
  for (const Path program : programs) {
    const Record count = results.count(program.filename(), "instructions");
    expect_samples(count, reference_of(results, program.filename()).number("instructions").value());
    EXPECT_EQ(results.program(program.filename()).text("output"), "55\n");
  }
}

void expect_exact_count_of_a_throw(const std::string& linking) {
  const TemporaryFolder folder;
  const Path program =
      compile(folder / "thrower", {"x86_64-linux-gnu-g++", "-O2", linking}, kThrower, ".cpp");
  const Results results = run_on("skylake", {program, "-e", "instructions", "--reference", "--", "caught"});
  const Record count = results.count("thrower", "instructions");
  EXPECT_EQ(count.text("status"), "exact");
  expect_samples(count, reference_of(results, "thrower").number("instructions").value());
  EXPECT_EQ(results.program("thrower").text("output"), "caught\n");
}

// Without PIE, the first throw sorts all of the unwinder's tables: some 13 million instructions to step.
TEST(Libc, CatchesAnException) { expect_exact_count_of_a_throw("-static"); }
TEST(Libc, CatchesAnExceptionInAPie) { expect_exact_count_of_a_throw("-static-pie"); }

TEST(Libc, RunsUnderTheI386Kernel) {
  const TemporaryFolder folder;
  const Results results = run_on("k7", {compile(folder / "fib", {kGcc, "-O2", "-static", "-m32"}, kFib), "-e",
                                        "instructions", "--reference", "--check", "--", "10"});
  EXPECT_EQ(results.status, 0) << results.output << results.errors;
  EXPECT_EQ(results.program("fib").text("output"), "55\n");
}

TEST(Libc, GetsAFixedClockAndIsToldWhatIsNotServed) {
  const TemporaryFolder folder;
  const Results results = run_on(
      "zen4", {compile(folder / "curious", {kGcc, "-O2", "-static", "-w"}, kCurious), "-e", "instructions"});
  EXPECT_EQ(results.count("curious", "instructions").text("status"), "repeatable");
  EXPECT_EQ(results.program("curious").text("output"), "1000000 1 1 1 -1\n");
  for (const char* named : {"clone #56", "a second thread", "did not find /etc/hostname", "read the clock",
                            "empty without --stdin"})
    EXPECT_TRUE(has(results.output, named));
  EXPECT_FALSE(has(results.output, "rseq"));
}

TEST(Reference, CountsInstructionsThatHoldTheTrapBack) {
  const TemporaryFolder folder;
  // Each has three more instructions to exit.
  const std::map<std::string, std::pair<std::string, int64_t>> programs{
      {"pauses", {"mov edx, 50\n.turn: pause\ndec edx\njnz .turn", 1 + 3 * 50}},
      {"stack_moves", {"mov ebx, ss\ntimes 5 mov ss, ebx\nnop", 1 + 5 + 1}},
      {"far_pointer",
       {"mov [pointer + 4], ss\nlss esp, [pointer]\nnop\nsection .data\npointer: dd 0, 0\nsection .text", 3}},
      {"identifies", {"xor eax, eax\ncpuid\nrdtsc\npause\npause", 5}}};
  Words arguments{"--reference", "-e", "instructions"};
  for (const auto& [name, program] : programs)
    arguments.push_back(assemble(folder / name, 64, program.first + "\nEXIT 0"));
  const Results results = run_on("skylake", arguments);
  for (const auto& [name, program] : programs) {
    EXPECT_EQ(reference_of(results, name).number("instructions"), program.second + 3) << name;
    EXPECT_EQ(results.count(name, "instructions").text("status"), "exact") << name;
  }
}

TEST(Reference, CountsARepOnceAndItsIterationsApart) {
  const TemporaryFolder folder;
  const Path program = assemble(
      folder / "strings", 32,
      "lea edi, [esp - 4096]\nmov ecx, 1000\nrep stosb\nrep stosb\nmov eax, ss\nmov ss, eax\nnop\nEXIT 0");
  const Results results =
      run_on("ideal", {"lines", program, "-e", "instructions", "-r", "1", "--reference", "--check"});
  EXPECT_EQ(results.status, 0) << results.output << results.errors;
  const Record stepped = reference_of(results, "strings");
  EXPECT_EQ(stepped.number("instructions"), 7 + 3);
  EXPECT_EQ(stepped.number("rep_instructions"), 2);
  EXPECT_EQ(stepped.number("rep_iterations"), 1000);
  EXPECT_EQ(reference_of(results, "lines", "lines").number("instructions"), 3 * 300);
}

}  // namespace
}  // namespace barecount::testing
