// Snippets as nanoBench's users write them, sweeps, and CSV.
#include "tests/programs/compile.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

TEST(Snippets, TakeDataLabelsRepeatsNopsAndPausesAndGoOnAfterAFault) {
  const std::vector<std::pair<std::string, std::string>> per_copy{
      {"mov rax, r14; mov rbx, [rip+x]; .data; x: .quad 0", "2"},
      {"lea rax, [l]; jmp rax; ud2; l: nop", "3"},
      {"ud2", ""},
      {"cmp qword ptr [before], 7; jne 0; .data; before: .quad 7; .ascii \"a;#|\"; .text; nop", "3"},
      {"|7; |15; 4*|inc rdx|; 2*|nop; 3*||1||; mov eax, 1|2", "15"},
      {"nop; pause_count; 5*|nop|; resume_count; nop", "2"},
      {"mov eax, 60; xor edi, edi; syscall", ""}};
  Words arguments{"-e", "instructions", "--unroll", "20", "--loop", "3"};
  for (const auto& [code, count] : per_copy) arguments.insert(arguments.end(), {"--asm", code});
  const Results results = run_on("skylake", arguments);
  const std::vector<Record> counts = results.all("count");
  ASSERT_EQ(counts.size(), per_copy.size()) << results.errors;
  for (size_t index = 0; index < counts.size(); ++index)
    EXPECT_EQ(counts[index].text("per_copy"), per_copy[index].second) << counts[index].json();
  EXPECT_TRUE(has(counts.back().text("reason"), "ended the program"));
  EXPECT_TRUE(has(results.output, "asm (3) [ud2]"));
}

TEST(Snippets, AreRefusedByCause) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{"--asm", "mov r15b, 1", "--loop", "10"}, "changes R15"},
      {{"--asm", "|16"}, "1 to 15 bytes"},
      {{"--asm", "4*|nop"}, "not closed"},
      {{"--asm", "1000*|1000*|nop||"}, "100,000 instructions"},
      {{"--asm", "2*|nop|; .data; .quad rax rbx"}, "instruction 3"},
      {{"--asm", "jmp nowhere"}, "nowhere"},
      {{"--asm", "nop", "--unroll", "10,,20"}, "--unroll"},
      {{"-asm", "nop"}, "here it is --asm"},
      {{"--asm", "nop", "-unroll_count", "5"}, "here it is --unroll"}};
  for (auto [arguments, cause] : cases) {
    arguments.insert(arguments.begin(), "run");
    EXPECT_TRUE(is_refusal(barecount(arguments), cause));
  }
}

TEST(Sweeps, ShowEachValueAndGoThroughCsv) {
  const TemporaryFolder folder;
  const Path echo = compile(folder / "=echo", {"musl-gcc", "-static"},
                            "#include <stdio.h>\nint main(int n, char** w) { return puts(w[1]) < 0; }");
  const Results results = run_on("ideal", {"lines",    echo,
                                           "--param",  "lines=100",
                                           "--param",  "lines=200 n=7,88",
                                           "--asm",    "push r15; mov r15, 1; pop r15",
                                           "--unroll", "5,9",
                                           "--loop",   "2",
                                           "-r",       "2",
                                           "-e",       "instructions,cycles",
                                           "--csv",    folder / "rows.csv",
                                           "--",       "<{n}>"});
  EXPECT_EQ(results.status, 0) << results.errors;
  EXPECT_EQ(results.program("=echo (2)").text("output"), "<88>\n");
  expect_samples(results.count("lines (2)", "instructions", "lines"), 3 * 200);
  expect_samples(results.count("asm (2)", "instructions", "copies"), 3 * 9 * 2);
  for (const char* row : {"lines [lines=100, lines]", "=echo [n=7]", "asm (2) [unroll=9]"})
    EXPECT_TRUE(has(results.output, row));

  EXPECT_TRUE(has(read_text(folder / "rows.csv"), "\n\"'=echo [n=7]\",\"instructions\","));
  const Results read = results_of("read", {folder / "rows.csv"});
  EXPECT_EQ(read.count("=echo [n=7]", "instructions").numbers("samples"),
            results.count("=echo", "instructions").numbers("samples"));
  EXPECT_EQ(read.count("asm [unroll=5]", "instructions").numbers("samples"), (std::vector<int64_t>{30, 30}));
  EXPECT_EQ(read.count("asm [unroll=5]", "cycles").text("status"), "unsupported");
}

}  // namespace
}  // namespace barecount::testing
