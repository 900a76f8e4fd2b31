// `linux --reference` on this machine's own CPU, and what the command makes of its counts.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "host/profile/profile.h"
#include "tests/profile/callgrind_file.h"
#include "tests/programs/compile.h"
#include "tests/support/assemble.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

constexpr const char* kAllRetired =
    "instructions,branches,conditional-branches,taken-branches,far-branches,loads,stores,fp-instructions";

Results stepped_natively(Words arguments, const Path& folder = {}) {
  arguments.insert(arguments.begin(), {"--reference", "-r", "1", "-e", kAllRetired});
  return results_of("linux", arguments, folder);
}

// In the order of kAllRetired. -1 where nothing is expected.
std::vector<int64_t> expected_of(const Results& results, const std::string& name,
                                 const std::string& region = "whole") {
  std::vector<int64_t> counts;
  for (std::string_view events = kAllRetired; !events.empty();)
    counts.push_back(
        results.count(name, std::string{take_until(events, ",")}, region).number("expected").value_or(-1));
  return counts;
}

// With no C library, whose start-up would take most of the steps.
Path sorter(const Path& output, int turns) {
  return compile(output,
                 {"x86_64-linux-gnu-gcc", "-O1", "-static", "-nostdlib", "-fno-inline",
                  fmt::format("-DTURNS={}", turns)},
                 R"(
    int items[20] = {1};  // Valgrind reads no symbols of a file that has no data.
    int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
    static void fill(void) { for (int i = 0; i < 20; ++i) items[i] = i * 7 % 20; }
    void sort(void) {
      for (int turn = 0; turn < TURNS; ++turn)
        for (int i = 0; i < 19; ++i)
          if (items[i] > items[i + 1]) { int kept = items[i]; items[i] = items[i + 1]; items[i + 1] = kept; }
    }
    void _start(void) { fill(); sort(); asm volatile("syscall" : : "a"(60), "D"(fib(6) - 8)); })");
}

TEST(NativeReference, ExpectsEachRetiredEventInBothWidths) {
  const TemporaryFolder folder;
  const std::string code = R"(
        mov     ebx, 10
turn:   call    leaf                    ; A store, and then a load in the return.
        add     [data], ebx
        fld1
        fstp    dword [data]
        lea     ecx, [ebx - 1]          ; The last turn's rep is empty.
        mov     edi, data
        rep stosb
        dec     ebx
        jnz     turn
        EXIT    0
leaf:   ret
section .bss
data:   resb    16)";
  const Results results =
      stepped_natively({assemble(folder / "wide", 64, code), assemble(folder / "narrow", 32, code)});
  for (const char* name : {"wide", "narrow"}) {
    EXPECT_THAT(expected_of(results, name),
                ::testing::ElementsAre(1 + 10 * 10 + 3, 3 * 10 + 1, 10, 2 * 10 + 9 + 1, 1, 2 * 10, 3 * 10 + 9,
                                       2 * 10));
    EXPECT_EQ(reference_of(results, name).number("rep_iterations"), 45);
  }
}

TEST(NativeReference, CountsWhatHoldsTheTrapBackAndLeavesMarkersOut) {
  const TemporaryFolder folder;
  const std::string header = fmt::format("%include \"{}\"\n", absolute(Path{"bench/barecount.h"}).string());
  const Path narrow = assemble(folder / "narrow", 32, header + R"(
        BARECOUNT_BEGIN "held"
        push    ss
        pop     ss
        mov     eax, ss
        times 3 mov ss, eax
        cpuid
        mov     eax, ss
        mov     ss, eax
        BARECOUNT_END
        EXIT    0)");
  for (const char* world : {"image", "linux"}) {
    EXPECT_THAT(expected_of(stepped_natively({narrow, "--world", world}), "narrow", "held"),
                ::testing::ElementsAre(9, 0, 0, 0, 0, 1, 1, 0));
  }
}

TEST(NativeReference, FollowsSignalsAndChildren) {
  const TemporaryFolder folder;
  const Path handles = assemble(folder / "handles", 64, R"(
        mov     eax, 13                 ; rt_sigaction(SIGILL, action, 0, 8)
        mov     edi, 4
        mov     esi, action
        xor     edx, edx
        mov     r10d, 8
        syscall
        ud2
        EXIT    0
handler: add    qword [rdx + 168], 2    ; The saved RIP.
        ret
restore: mov    eax, 15
        syscall
section .data
action: dq      handler, 0x04000004, restore, 0)");
  const Path forks = assemble(folder / "forks", 64, "mov eax, 57\nsyscall\nnop\nEXIT 0");
  const Results results = stepped_natively({handles, forks, "--world", "linux"});
  EXPECT_THAT(expected_of(results, "handles"), ::testing::ElementsAre(6 + 2 + 2 + 3, 4, 0, 4, 3, 2, 1, 0));
  EXPECT_EQ(reference_of(results, "forks").number("instructions"), 2 + 2 * 4);
  EXPECT_THAT(expected_of(results, "forks"), ::testing::Each(-1));
  EXPECT_TRUE(has(results.output, "forks: nothing is expected, since it started threads or processes"));
}

TEST(NativeReference, ExpectsNothingOfAProgramThatATimerInterrupts) {
  const TemporaryFolder folder;
  const Path ticks = assemble(folder / "ticks", 64, R"(
        mov     eax, 13                 ; rt_sigaction(SIGALRM, action, 0, 8)
        mov     edi, 14
        mov     esi, action
        xor     edx, edx
        mov     r10d, 8
        syscall
        mov     eax, 38                 ; setitimer(ITIMER_REAL, timer, 0)
        xor     edi, edi
        mov     esi, timer
        syscall
spin:   nop
        jmp     spin
handler: EXIT   0
section .data
action: dq      handler, 0x04000000, handler, 0
timer:  dq      0, 0, 0, 1000)");
  const Results results = stepped_natively({ticks, "--world", "linux"});
  EXPECT_THAT(expected_of(results, "ticks"), ::testing::Each(-1));
  EXPECT_TRUE(has(results.output, "ticks: nothing is expected, since it took a timer's signals"));
}

TEST(NativeReference, ExpectsNothingOfAProgramThatReadsLinuxsClock) {
  const TemporaryFolder folder;
  const Path wide = assemble(folder / "wide", 64, "mov eax, 201\nxor edi, edi\nsyscall\nEXIT 0");  // time(0)
  const Path narrow = assemble(folder / "narrow", 32, "mov eax, 13\nxor ebx, ebx\nint 0x80\nEXIT 0");
  const Results in_linux = stepped_natively({wide, narrow, "--world", "linux"});
  const Results in_image = stepped_natively({wide, narrow, "--world", "image"});
  for (const std::string name : {"wide", "narrow"}) {
    EXPECT_THAT(expected_of(in_linux, name), ::testing::Each(-1));
    EXPECT_TRUE(has(in_linux.output, name + ": nothing is expected, since it read Linux's clock"));
    EXPECT_EQ(expected_of(in_image, name)[0], 3 + 3);
  }
}

// The coarse clock takes neither a system call nor RDTSC.
TEST(NativeReference, TellsTheVdsosClockFromItsOtherFunctions) {
  const TemporaryFolder folder;
  for (const std::string width : {"-m64", "-m32"}) {
    const auto calling = [&](const char* name, const std::string& call) {
      return compile(folder / name, {"x86_64-linux-gnu-gcc", width, "-static", "-D_GNU_SOURCE"},
                     "#include <sched.h>\n#include <time.h>\nstruct timespec now;\nunsigned cpu;\n"
                     "int main(void) { return " +
                         call + "; }");
    };
    const Results results = stepped_natively({calling("clock", "clock_gettime(CLOCK_MONOTONIC_COARSE, &now)"),
                                              calling("cpu", "getcpu(&cpu, 0)"), "--world", "linux"});
    EXPECT_THAT(expected_of(results, "clock"), ::testing::Each(-1)) << width;
    EXPECT_EQ(expected_of(results, "cpu")[0], reference_of(results, "cpu").number("instructions")) << width;
  }
}

TEST(NativeReference, ExpectsNothingOfARegionWhoseBranchDependsOnRdtsc) {
  const TemporaryFolder folder;
  const std::string source = R"(
    #include "barecount.h"
    unsigned long long elapsed;
    __attribute__((noinline)) unsigned long long now(void) { return __builtin_ia32_rdtsc(); }
    __attribute__((noinline)) void work(int turns) { for (volatile int i = 0; i < turns; ++i) {} }
    void _start(void) {
      BARECOUNT_BEGIN("timed");
      const unsigned long long start = now();
      work(3);
      WAIT;
      elapsed = now() - start;
      work(2);
      BARECOUNT_END();
      EXIT;
    })";
  for (const auto& [width, exit] : {std::pair{"-m64", R"(-DEXIT=asm("syscall" : : "a"(60), "D"(0)))"},
                                    {"-m32", R"(-DEXIT=asm("int $0x80" : : "a"(1), "b"(0)))"}}) {
    for (const char* level : {"-O0", "-O2"}) {
      SCOPED_TRACE(fmt::format("{} {}", width, level));
      Words programs;
      for (const auto& [name, wait] : {std::pair{"waits", "-DWAIT=while (now() - start < 500) {}"},
                                       {"acts", "-DWAIT=if (start & 4) work(1)"},
                                       {"times", "-DWAIT="}}) {
        programs.push_back(compile(folder / name,
                                   {"x86_64-linux-gnu-gcc", width, level, "-static", "-nostdlib", wait, exit},
                                   source));
      }
      const Results results = stepped_natively(programs);
      EXPECT_THAT(expected_of(results, "waits", "timed"), ::testing::Each(-1));
      EXPECT_THAT(expected_of(results, "acts", "timed"), ::testing::Each(-1));
      EXPECT_THAT(results.output,
                  ::testing::ContainsRegex("nothing is expected, since the rdtsc at now.* varies "
                                           "from run to run, and its result reaches _start[+]"));
      EXPECT_EQ(expected_of(results, "times", "timed")[0],
                reference_of(results, "times", "timed").number("instructions"));
    }
  }
}

TEST(NativeReference, FollowsRdtscOnlyAsFarAsItsValueGoes) {
  const TemporaryFolder folder;
  const std::string header = fmt::format("%include \"{}\"\n", absolute(Path{"bench/barecount.h"}).string());
  const auto before_branch = [&](const char* name, const std::string& code) {
    return assemble(folder / name, 64,
                    header + "BARECOUNT_BEGIN \"marked\"\nrdtsc\n" + code +
                        "\njz over\nnop\nover: BARECOUNT_END\nEXIT 0\nsection .bss\nkept: resq 2");
  };
  const Results results = stepped_natively({
      before_branch("global", "mov [kept], eax\nmov ecx, [rel kept]\ntest cl, 1"),
      before_branch("float", "cvtsi2sd xmm2, rax\nucomisd xmm2, xmm3"),
      before_branch("index", "and eax, 1\nmov ecx, [kept + 4 * rax]\ntest ecx, ecx"),
      before_branch("many", "%assign i 0\n%rep 3000\nmov [rsp - 4 * i], eax\n%assign i i + 1\n%endrep"),
      before_branch("zeroed", "xor eax, eax"),
      before_branch("other", "mov [kept], eax\ncmp dword [kept + 8], 0"),
      before_branch("overwritten", "mov [kept], eax\nmov [kept], ecx\ncmp [kept], ecx"),
  });
  for (const char* name : {"global", "float", "index", "many"})
    EXPECT_EQ(expected_of(results, name, "marked")[0], -1) << name;
  EXPECT_EQ(expected_of(results, "zeroed", "marked")[0], 1 + 1 + 1);
  EXPECT_EQ(expected_of(results, "other", "marked")[0], 1 + 2 + 1);
  EXPECT_EQ(expected_of(results, "overwritten", "marked")[0], 1 + 3 + 1);
}

// To print a time takes more instructions for each digit.
TEST(NativeReference, ExpectsNothingOfAWholeProgramThatKeepsWhatRdtscGave) {
  const TemporaryFolder folder;
  const Results results = stepped_natively({assemble(folder / "keeps", 64, "rdtsc\npush rax\nEXIT 0"),
                                            assemble(folder / "drops", 64, "rdtsc\npush rcx\nEXIT 0")});
  EXPECT_THAT(expected_of(results, "keeps"), ::testing::Each(-1));
  EXPECT_EQ(expected_of(results, "drops")[0], 2 + 3);
}

// As a container's filter does. Its answer takes precedence over the tracer's stop.
TEST(NativeReference, CountsACallThatAnotherFilterRefuses) {
  const TemporaryFolder folder;
  const Path refused = assemble(folder / "refused", 64, R"(
        mov     eax, 157                ; prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter)
        mov     edi, 22
        mov     esi, 2
        mov     edx, filter
        syscall
        mov     eax, 110                ; getppid()
        syscall
        lea     edi, [rax + 1]          ; exit(0) if that failed with EPERM.
        mov     eax, 60
        syscall
section .data
filter: dq      4, rules
rules:  dd      0x20, 0, 0x01000015, 110, 6, 0x00050001, 6, 0x7FFF0000)");
  EXPECT_THAT(expected_of(stepped_natively({refused, "--world", "linux"}), "refused"),
              ::testing::ElementsAre(10, 3, 0, 3, 3, 0, 0, 0));
}

TEST(NativeReference, ExpectsNothingThatItCannotKnow) {
  const TemporaryFolder folder;
  const Path generates = assemble(folder / "generates", 64, R"(
        mov     eax, 9                  ; mmap(0, 4096, all rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
        xor     edi, edi
        mov     esi, 4096
        mov     edx, 7
        mov     r10d, 0x22
        mov     r8, -1
        xor     r9d, r9d
        syscall
        mov     word [rax], 0xC390
        call    rax
        EXIT    0)");
  const Path patches = assemble(folder / "patches", 64, R"(
        mov     ecx, 2
turn:   xchg    ax, ax
        mov     word [turn], 0x5850     ; push rax; pop rax
        loop    turn
        EXIT    0)",
                                {"-N"});
  const Path wavers = assemble(folder / "wavers", 64, "jz next\nnext: EXIT 0");
  const Results results = stepped_natively({generates, patches, wavers, "--profile", folder / "profile"});
  const std::string profile = read_text(folder / "profile");
  EXPECT_TRUE(has(profile, "desc: Caution: generates: 2 instructions are unclassified"));
  EXPECT_THAT(profile, ::testing::ContainsRegex("generated code\n0x[0-9a-f]+ 1\n0x[0-9a-f]+ 1\n"));
  EXPECT_THAT(expected_of(results, "generates"),
              ::testing::ElementsAre(10 + 2 + 3, -1, -1, -1, -1, -1, -1, -1));
  EXPECT_TRUE(has(results.output, "2 instructions are unclassified, in code that it wrote itself"));
  EXPECT_THAT(expected_of(results, "patches"),
              ::testing::ElementsAre(1 + 3 + 4 + 3, -1, -1, -1, -1, -1, -1, -1));
  EXPECT_THAT(expected_of(results, "wavers"), ::testing::ElementsAre(4, 2, 1, -1, 1, 0, 0, 0));
}

TEST(Profile, EqualsCallgrindsAndNeedsNoProgram) {
  const TemporaryFolder folder;
  const Path program = sorter(folder / "app", 3);
  run_to_end({{"valgrind", "--tool=callgrind", "--dump-instr=yes", "--callgrind-out-file=theirs", program},
              {},
              folder.path()},
             kTimeLimit);
  ASSERT_EQ(barecount({"linux", program, "--profile", "live", "-o", "app.jsonl"}, folder.path()).status, 0);
  remove(program);
  const Finished read =
      barecount({"read", "app.jsonl", "--profile", "ours", "--html", "page"}, folder.path());
  EXPECT_EQ(read_text(folder / "ours"), read_text(folder / "live"));

  // Callgrind drops the block in which a program exits.
  CallgrindFile theirs{folder / "theirs"}, ours{folder / "ours"};
  EXPECT_EQ(ours.by_function.size(), 4U);
  for (const char* name : {"fib", "fill", "sort"})
    EXPECT_EQ(ours.by_function.at(name), theirs.by_function.at(name)) << name;
  for (const auto& [address, times] : theirs.by_address.at("app"))
    EXPECT_EQ(ours.by_address["app"][address], times);
  const std::string fib = std::to_string(theirs.by_function.at("fib"));
  EXPECT_THAT(read.output, ::testing::ContainsRegex(fib + " +[0-9.]+% +fib\n"));
  EXPECT_TRUE(has(read_text(folder / "page"), ">fib<"));
  const Finished annotated = run_to_end({{"callgrind_annotate", "--show=Ir", folder / "ours"}}, kTimeLimit);
  EXPECT_THAT(annotated.output, ::testing::ContainsRegex(fib + " \\([ 0-9.]+%\\) +[?]+:fib"));
  EXPECT_EQ(annotated.errors, "");
}

TEST(Profile, IsRefusedWhereItWouldBeEmptyOrDestroyAnInput) {
  const TemporaryFolder folder;
  ASSERT_EQ(barecount({"linux", "empty", "-o", "plain.jsonl"}, folder.path()).status, 0);
  write_file(folder / "old", "kept");
  const Finished read = barecount({"read", "plain.jsonl", "--profile", "old"}, folder.path());
  EXPECT_EQ(read.status, 1);
  EXPECT_TRUE(has(read.errors, "--profile has nothing to write"));
  EXPECT_EQ(read_text(folder / "old"), "kept");
  EXPECT_TRUE(
      is_refusal(barecount({"read", "plain.jsonl", "--profile", "plain.jsonl"}, folder.path()), "an input"));
}

// A NOP at 0x10 that ran twice, by docs/internals/reference.md: 30 10 90, 15 zeros, 02, and the edge 00 02
// 02.
TEST(Profile, TakesNoDamagedCounts) {
  const std::string sound = "MBCQAAAAAAAAAAAAAAAAAAAAAgACAg";
  const auto profile_of = [](const std::string& counts) {
    const CodeFields file{.path = "app", .counts = counts};
    return profile::Profile::of({.instructions = 2, .files = {&file, 1}});
  };
  ASSERT_TRUE(profile_of(sound));
  EXPECT_EQ(profile_of(sound)->functions->at(0).name, "app+0x10");
  EXPECT_EQ(profile_of(sound)->sites.at(0).executions.times, 2);
  for (size_t size = 2; size < sound.size(); ++size) EXPECT_FALSE(profile_of(sound.substr(0, size))) << size;
  EXPECT_FALSE(profile_of("!" + sound.substr(1)));
  // Its edge leads two bytes on, so a step was lost.
  EXPECT_TRUE(has(profile_of("MBCQAAAAAAAAAAAAAAAAAAAAAgAEAg")->why_unknown(Portable::Instructions),
                  "missed after nop"));
}

TEST(Gate, NamesTheFunctionThatGrew) {
  const TemporaryFolder folder;
  int64_t in_sort = 0;
  for (const auto& [build, turns] : {std::pair{"old", 2}, {"new", 6}}) {
    create_directory(folder / build);
    barecount({"linux", sorter(folder / build / "app", turns), "-e", "instructions", "--profile", "profile",
               "-o", fmt::format("{}.jsonl", build)},
              folder.path());
    in_sort = CallgrindFile{folder / "profile"}.by_function.at("sort") - in_sort;
  }
  const auto gate = [&](const char* first, const char* second) {
    return barecount({"compare", first, second, "--by-name", "--max-increase", "5"}, folder.path());
  };
  const Finished slower = gate("old.jsonl", "new.jsonl");
  EXPECT_EQ(slower.status, 1);
  EXPECT_TRUE(has(slower.output, fmt::format("past 5%; sort grew most, by +{} (", in_sort)));
  EXPECT_THAT(slower.output,
              ::testing::ContainsRegex(fmt::format("app +sort +[0-9,]+ +[0-9,]+ +[+]{}\n", in_sort)));
  for (const char* absent : {"fib", "context-switches", "Nothing could be compared"})
    EXPECT_FALSE(has(slower.output, absent)) << absent;
  EXPECT_EQ(gate("new.jsonl", "old.jsonl").status, 0);
}

TEST(Gate, FailsWhereSingleStepsNoLongerGiveAFigure) {
  const TemporaryFolder folder;
  // Nothing shows whether the new build's branch is taken.
  for (const auto& [build, code] : {std::pair{"old", "jz next\nnop"}, {"new", "nop\njz next"}}) {
    create_directory(folder / build);
    const Path program = assemble(folder / build / "app", 64, fmt::format("{}\nnext: EXIT 0", code));
    const Results results =
        results_of("linux", {program, "--reference", "-e", "instructions,taken-branches"});
    if (results.count("app", "taken-branches").text("status") != "unsupported")
      GTEST_SKIP() << "a counter serves here";
    std::string stored;
    for (const Record& record : results.records) stored += record.json() + '\n';
    write_file(folder / fmt::format("{}.jsonl", build), stored);
  }
  Words words{"compare", "old.jsonl", "new.jsonl", "--by-name", "--max-increase", "5"};
  const Finished gate = barecount(words, folder.path());
  EXPECT_EQ(gate.status, 1);
  EXPECT_TRUE(has(gate.output, "only the reference is a count of single steps")) << gate.output;
  words.emplace_back("--allow-missing");
  EXPECT_EQ(barecount(words, folder.path()).status, 0);
}

}  // namespace
}  // namespace barecount::testing
