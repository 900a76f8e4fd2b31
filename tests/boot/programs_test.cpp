// Hand-written programs on a CPU that miscounts, so that each kind of call also tests its calibration.
#include <fmt/core.h>

#include "tests/support/assemble.h"
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

// SYS is five instructions, and MAP eight. Both leave the result in rax or eax.
constexpr const char* kCalls = R"(
%if __?BITS?__ == 64
  %define xax rax
  %define xbp rbp
  %define NUMBER(wide, narrow) wide
  %macro SYS 1-4 0, 0, 0
    mov rdi, %2
    mov rsi, %3
    mov rdx, %4
    mov eax, %1
    syscall
  %endmacro
  %macro MAP 1
    mov r10d, 0x22
    mov r8, -1
    xor r9d, r9d
    SYS 9, 0, %1, 3
  %endmacro
%else
  %define xax eax
  %define xbp ebp
  %define NUMBER(wide, narrow) narrow
  %macro SYS 1-4 0, 0, 0
    mov ebx, %2
    mov ecx, %3
    mov edx, %4
    mov eax, %1
    int 0x80
  %endmacro
  %macro MAP 1
    mov esi, 0x22
    mov edi, -1
    xor ebp, ebp
    SYS 192, 0, %1, 3
  %endmacro
%endif
%define WRITE NUMBER(1, 4)
%define BRK NUMBER(12, 45)
%define MUNMAP NUMBER(11, 91)
%define SYNC   NUMBER(162, 36)
%define PRCTL NUMBER(157, 172)
%macro REQUIRE_EQUAL 2
    cmp %1, %2
    je %%equal
    ud2
  %%equal:
%endmacro
)";
constexpr int64_t kSys = 5, kMap = 8, kRequire = 2, kExit = 3;

class Programs : public ::testing::TestWithParam<int> {
 protected:
  void add(const std::string& name, const std::string& code) {
    assemble(folder / name, GetParam(), kCalls + code);
    words.push_back("./" + name);
  }

  void run(const Words& options = {"-r", "2"}) {
    words.insert(words.end(), {"-e", "instructions"});
    words.insert(words.end(), options.begin(), options.end());
    results = run_on("skylake", words, folder.path());
  }

  void expect_instructions(const std::string& name, int64_t number) {
    expect_samples(results.count(name, "instructions"), number);
  }

  void expect_failure(const std::string& name, const std::string& cause) {
    const Record count = results.count(name, "instructions");
    EXPECT_EQ(count.text("status"), "failed");
    EXPECT_EQ(count.text("samples"), "[]");
    EXPECT_TRUE(has(count.text("reason"), cause));
    EXPECT_TRUE(has(results.output, cause));
  }

  TemporaryFolder folder;
  Words words;
  Results results;
};

TEST_P(Programs, ThatFailAreNamedAndTheRestRun) {
  add("status", "EXIT 7");
  add("wild", "mov eax, 0x12345678\nmov [xax], eax");
  add("illegal", "ud2");
  add("privileged", "hlt");
  add("divide", "xor ecx, ecx\ndiv ecx");
  add("unmapped", "MAP 4096\nmov xbp, xax\nmov [xbp], al\nSYS MUNMAP, xbp, 4096\nmov [xbp], al\nEXIT 0");
  add("recursion", "again: call again");
  add("fine", "EXIT 0");
  run();
  EXPECT_EQ(results.status, 1);
  expect_failure("status", "status 7");
  expect_failure("wild", "0x12345678");
  expect_failure("illegal", "(vector 6)");
  expect_failure("privileged", "(vector 13)");
  expect_failure("divide", "(vector 0)");
  expect_failure("unmapped", "(vector 14)");
  expect_failure("recursion", "(vector 14)");
  expect_instructions("fine", kExit);
}

TEST_P(Programs, AreServedAndCountedExactly) {
  add("hello", "SYS WRITE, 1, text, 7\nREQUIRE_EQUAL eax, 7\nEXIT 0\ntext: db `caf\\u00e9\\e\\n`");
  add("chatty", "SYS WRITE, 2, text, 100000\nEXIT 0\ntext: times 100000 db '@'");
  add("sync", "SYS SYNC\nSYS SYNC\nREQUIRE_EQUAL eax, -38\nEXIT 0");
  add("heap",
      "SYS BRK\nlea xbp, [xax + 100000]\nSYS BRK, xbp\nREQUIRE_EQUAL xax, xbp\nmov [xbp - 1], al\nEXIT 0");
  add("fresh",
      "REQUIRE_EQUAL dword [word_], 5\nREQUIRE_EQUAL dword [zero], 0\ninc dword [word_]\ninc dword [zero]\n"
      "EXIT 0\nsection .data\nword_: dd 5\nsection .bss\nzero: resd 1");
  add("vectors",
      "vpcmpeqd ymm0, ymm0, ymm0\nvpmovmskb eax, ymm0\nREQUIRE_EQUAL eax, -1\naddps xmm1, xmm2\nEXIT 0");
  add("idle_rep", "xor ecx, ecx\nrep stosb\nrep movsb\nEXIT 0");
  add("marked", "times 100 nop\nSYS PRCTL, 32\ntimes 10 nop\nSYS PRCTL, 31\ntimes 100 nop\nEXIT 0");
  run();
  EXPECT_EQ(results.status, 0) << results.output << results.errors;
  expect_instructions("hello", kSys + kRequire + kExit);
  EXPECT_EQ(results.program("hello").text("output"), "caf\u00e9\x1B\n");
  EXPECT_TRUE(has(results.output, "| caf\u00e9\\x1b\n"));
  EXPECT_EQ(results.program("chatty").number("output_bytes"), 100'000);
  EXPECT_TRUE(results.program("chatty").text("output") == std::string(65'536, '@'));
  expect_instructions("sync", 2 * kSys + kRequire + kExit);
  EXPECT_TRUE(has(results.output, fmt::format("sync #{} (2 calls)", GetParam() == 64 ? 162 : 36)));
  expect_instructions("heap", 2 * kSys + 2 + kRequire + kExit);
  expect_instructions("fresh", 2 * kRequire + 2 + kExit);
  expect_instructions("vectors", 3 + kRequire + kExit);
  expect_instructions("idle_rep", 3 + kExit);
  expect_samples(results.count("marked", "instructions", "marked"), 10 + kSys);
}

TEST_P(Programs, GetTheirNameAndArguments) {
  add("echo", R"(
    pop xax
    REQUIRE_EQUAL eax, 3
    pop xbp
    SYS WRITE, 1, xbp, 4
    pop xbp
    SYS WRITE, 1, xbp, 5
    pop xbp
    REQUIRE_EQUAL byte [xbp], 0
    EXIT 0)");
  run({"--", "a #\"b", ""});
  EXPECT_EQ(results.status, 0) << results.output << results.errors;
  EXPECT_EQ(results.program("echo").text("output"), "echoa #\"b");
}

TEST_P(Programs, MayMapGigabytesOrVeryManyPages) {
  add("many",
      "again: MAP 4096\nmov [xax], al\ndec dword [left]\njnz again\nEXIT 0\nsection .data\nleft: dd 100000");
  add("large", "%rep 2\nMAP 1 << 30\nmov [xax], al\nmov [xax + (1 << 30) - 1], al\n%endrep\nEXIT 0");
  run({"-r", "1"});
  expect_instructions("many", 100'000 * (kMap + 3) + kExit);
  expect_instructions("large", 2 * (kMap + 2) + kExit);
}

INSTANTIATE_TEST_SUITE_P(Width, Programs, ::testing::Values(32, 64), ::testing::PrintToStringParamName());

TEST(EndlessProgram, IsStoppedAndThePlanGoesOn) {
  const TemporaryFolder folder;
  const Results results = run_on(
      "ideal", {assemble(folder / "endless", 64, "jmp $"), "empty", "-e", "instructions", "--timeout", "1"});
  EXPECT_EQ(results.status, 1);
  EXPECT_TRUE(has(results.count("endless", "instructions").text("reason"), "time limit of 1 s"));
  expect_samples(results.count("empty", "instructions"), 3);
}

}  // namespace
}  // namespace barecount::testing
