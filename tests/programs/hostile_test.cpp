// Whatever a program does, the kernel reports it and the next program counts exactly.
#include "tests/support/assemble.h"
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

struct Attack {
  const char* name;
  const char* code;
  const char* reason;  // Null if the program ends well.
};

// All of them use int 0x80, so that they run under both kernels.
constexpr const char* kMacros = R"(
%macro CALL 1-5 0, 0, 0, 0
  mov eax, %1
  mov ebx, %2
  mov ecx, %3
  mov edx, %4
  mov esi, %5
  int 0x80
%endmacro
%macro EXPECT_ERROR 1
  cmp eax, -%1
  je %%right
  ud2
  %%right:
%endmacro
)";

constexpr Attack kAttacks[] = {
    {"wild",
     "CALL 4, 1, 0xC0000000, 8\nEXPECT_ERROR 14\nCALL 355, 0xC0001000, 8\nEXPECT_ERROR 14\nCALL 90, "
     "0\nEXPECT_ERROR 14\n"
     "CALL 146, 1, 0xC8000000, 9\nEXPECT_ERROR 14\nCALL 243, 0xFFFFFFFF\nEXPECT_ERROR 14",
     nullptr},
    {"halt", "hlt", "vector 13"},
    {"port", "mov al, 0xFE\nout 0x64, al", "vector 13"},
    {"msr", "mov ecx, 0x38F\nwrmsr", "vector 13"},
    {"rdpmc", "xor ecx, ecx\nrdpmc", "vector 13"},
    {"gate", "int 0xF0", "vector 13"},
    {"sysenter", "sysenter", "vector"},
    {"recursion", "again: call again", "page fault"},
    {"kernel", "mov esi, 0xC0000000\nlodsb", "page fault"},
    {"unmap_self", "CALL 91, 0, 0x80000000", "page fault"},
    {"step", "pushf\npop xax\nor ah, 1\npush xax\npopf\nnop\nnop", "vector 1)"},
    {"state",
     "pushf\npop xax\nor eax, 0x44400\npush xax\npopf\nxor eax, eax\nmov ds, eax\nmov es, eax\nfld1\nxor "
     "esp, esp\nCALL 45",
     nullptr},
    {"mappings", "again: CALL 192, 0, 1 << 20, 3, 0x22\ncmp eax, -12\njne again", nullptr},
    {"output", "again: CALL 4, 1, _start, 16\njmp again", "time limit of 2 s"},
    {"spin", "jmp $", "time limit of 2 s"},
};

// Ends with status 0 only in a fresh state: no flags, an empty x87 stack, a zeroed stack and heap.
constexpr const char* kWitness = R"(
  pushf
  pop xax
  test eax, 0x44400
  jnz dirty
  fnstsw ax
  test ax, ax
  jnz dirty
  mov ebx, [xsp - 4096]
  test ebx, ebx
  jnz dirty
  mov dword [xsp - 4096], 1
  EXIT 0
dirty: EXIT 1
)";

void expect_survival(const std::string& cpu, int width, const Words& machine) {
  const TemporaryFolder folder;
  const std::string prelude = std::string{kMacros} + (width == 64 ? "%define xax rax\n%define xsp rsp\n"
                                                                  : "%define xax eax\n%define xsp esp\n");
  Words arguments{"-e", "instructions", "-r", "2", "--timeout", "2"};
  arguments.insert(arguments.end(), machine.begin(), machine.end());
  for (const Attack& attack : kAttacks) {
    arguments.push_back(assemble(folder / attack.name, width, prelude + attack.code + "\nEXIT 0"));
    arguments.push_back(assemble(folder / (std::string{"after_"} + attack.name), width, prelude + kWitness));
  }
  const Results results = run_on(cpu, arguments);
  EXPECT_TRUE(results.all("error").empty()) << results.errors;
  for (const Attack& attack : kAttacks) {
    const Record count = results.count(attack.name, "instructions");
    EXPECT_EQ(count.text("status"), attack.reason ? "failed" : "repeatable")
        << attack.name << ": " << count.text("reason");
    EXPECT_TRUE(attack.reason ? bool{has(count.text("reason"), attack.reason)} : !count.has("reason"))
        << count.json();
    expect_samples(results.count(std::string{"after_"} + attack.name, "instructions"), 11 + 3);
  }
  // Those that end well ran to their ends. CALL is 6 instructions, EXPECT_ERROR 2 and EXIT 3.
  expect_samples(results.count("wild", "instructions"), 5 * (6 + 2) + 3);
  expect_samples(results.count("state", "instructions"), 10 + 6 + 3);
  const int64_t mapping = results.count("mappings", "instructions").numbers("samples").at(0) - 3;
  EXPECT_EQ(mapping % (6 + 2), 0);
  EXPECT_GT(mapping / (6 + 2), 1) << "no mapping of 1 MiB was given";
  EXPECT_LE(mapping / (6 + 2), 96) << "more was given than the machine has";
  EXPECT_EQ(results.program("output").text("output").empty(), false);
  EXPECT_TRUE(has(results.output, "memory ran out"));
}

const Words kLittleMemory{"--qemu-arg=-m", "--qemu-arg=96"};

TEST(HostileProgram, CannotHurtTheX8664Kernel) { expect_survival("zen4", 64, kLittleMemory); }
TEST(HostileProgram, CannotHurtTheI386Kernel) { expect_survival("pentium4", 32, kLittleMemory); }

// The figures are Linux's: init_pkru_value, and XFEATURE_MASK_PKRU in XCR0.
TEST(ProtectionKeys, AreAsUnderLinuxInEachSampleAndCannotHurtTheKernel) {
  const TemporaryFolder folder;
  const Path program = assemble(folder / "keys", 64, R"(
%macro REQUIRE 1
  j%+1 %%holds
  ud2
  %%holds:
%endmacro
  mov eax, 7
  xor ecx, ecx
  cpuid
  bt ecx, 4 ; OSPKE
  REQUIRE c
  xor ecx, ecx
  xgetbv
  bt eax, 9
  REQUIRE c
  rdpkru
  cmp eax, 0x55555554
  REQUIRE e
  or eax, 1 ; From here on no data can be read.
  wrpkru
  mov eax, 157
  mov edi, 32
  xor esi, esi
  syscall ; A start marker, before which the kernel warms the program's pages.
  xor ecx, ecx
  rdpkru
  cmp eax, 0x55555555
  REQUIRE e
  EXIT 0)");
  const Results results = run_on("skylake", {program, "-e", "instructions", "--with", "cache=warm",
                                             "--qemu-arg=-global", "--qemu-arg=x86_64-cpu.pku=on"});
  expect_samples(results.count("keys", "instructions", "marked"), 4 + 3);
}

TEST(TimeLimit, DoesNotInterruptASampleThatEndsInTime) {
  const Results results =
      run_on("core2", {"mixed", "-e", "instructions", "-r", "10", "--timeout", "20", "--check"});
  EXPECT_EQ(results.status, 0) << results.output << results.errors;
  expect_samples(results.count("mixed", "instructions"), 8 * 2'000'000 + 4);
}

}  // namespace
}  // namespace barecount::testing
