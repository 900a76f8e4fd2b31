// export, read and compare with the real Valgrind and the real image.
#include "tests/compare/fixtures.h"

namespace barecount::testing {
namespace {

TEST(Export, WritesTheBundledBytesAndSparesOtherFiles) {
  const TemporaryFolder folder;
  for (int again = 0; again < 2; ++again) {
    ASSERT_EQ(barecount({"export", "LOOP", "fib.i386", "-o", "a/b"}, folder.path()).status, 0);
  }
  EXPECT_EQ(read_text(folder / "a/b/fib.i386"), read_text(built_file("programs/fib.i386")));
  EXPECT_EQ(run_to_end({{folder / "a/b/loop"}}, kTimeLimit).status, 0);

  write_file(folder / "loop", "mine");
  EXPECT_TRUE(is_refusal(barecount({"export", "loop", "-o", "."}, folder.path()), "is another file"));
  EXPECT_EQ(read_text(folder / "loop"), "mine");
  EXPECT_TRUE(
      is_refusal(barecount({"export", "loop", "lop", "-o", "c"}, folder.path()), "'lop' is not a bundled"));
  EXPECT_FALSE(exists(folder / "c"));
}

TEST_F(Comparison, ValgrindAgreesWithTheImageExceptOnRep) {
  ASSERT_EQ(barecount({"export", "loop", "rep", "-o", "."}, folder.path()).status, 0);
  const Finished image =
      barecount({"run", "loop", "rep", "--cpu", "core2", "-e", "instructions", "-r", "1", "-o", "-"});
  const auto valgrind = [&](const char* tool, const char* program) {
    return run_to_end({{"valgrind", tool, program}, {}, folder.path()}, kTimeLimit).errors;
  };
  const Results results = compare({image.output, valgrind("--tool=exp-bbv", "./loop"),
                                   valgrind("--tool=lackey", "./loop"), valgrind("--tool=lackey", "./rep")});
  const std::vector<Record> differences = results.all("difference");
  ASSERT_EQ(differences.size(), 3U) << results.output << results.errors;
  EXPECT_EQ(differences[0].number("total"), 0);
  EXPECT_EQ(differences[1].number("total"), 0);
  EXPECT_GT(differences[2].number("unexplained"), 0);
  EXPECT_TRUE(has(results.output, "lackey counts each iteration of a rep"));
}

// `loop` has 2 + 2 * 1,000,000 instructions and 2 more to exit, of which 1,000,000 are conditional branches.
TEST(Import, ReadsWhatCachegrindAndCallgrindWrite) {
  const TemporaryFolder folder;
  ASSERT_EQ(barecount({"export", "loop", "-o", "."}, folder.path()).status, 0);
  for (const std::string tool : {"cachegrind", "callgrind"}) {
    const Finished valgrind = run_to_end({{"valgrind", "--tool=" + tool, "--cache-sim=yes",
                                           "--branch-sim=yes", "--" + tool + "-out-file=out", "./loop"},
                                          {},
                                          folder.path()},
                                         kTimeLimit);
    const std::vector<Record> messages = imported(valgrind.errors),
                              file = imported(read_text(folder / "out"));
    Counts in_messages = counts_in(messages);
    EXPECT_EQ(std::exchange(in_messages["Bi"], "[0] repeatable"), "[1] estimate")
        << "it has no indirect branch";
    EXPECT_EQ(in_messages, counts_in(file)) << tool;
    EXPECT_EQ(counts_in(messages).size(), 13U) << tool;
    EXPECT_EQ(counts_in(messages)["Bc"], "[1000000] repeatable") << tool;
    for (const std::vector<Record>& records : {messages, file}) {
      EXPECT_EQ(records.at(0).text("tool"), 'C' + tool.substr(1));
      EXPECT_EQ(records.at(1).text("benchmark"), "loop");
    }
    if (tool == "cachegrind") EXPECT_EQ(counts_in(messages)["Ir"], "[2000004] repeatable");
  }
}

TEST(Read, WritesAnImportThatReadsBackTheSame) {
  const TemporaryFolder folder;
  write_file(folder / "perf.txt",
             perf_stat("  2.50 msec task-clock\n  1,000      cycles\n  <not counted>      loads\n"));
  const Finished first =
      barecount({"read", "perf.txt", "--benchmark", "mine", "-o", "a.jsonl"}, folder.path());
  EXPECT_EQ(first.status, 0) << first.errors;
  EXPECT_TRUE(has(first.output, "mine task-clock - 2.5 - one sample import 1 msec"));
  EXPECT_TRUE(has(first.output, "mine loads - - - unsupported import 0"));
  EXPECT_EQ(barecount({"read", "a.jsonl"}, folder.path()).output, first.output);
}

}  // namespace
}  // namespace barecount::testing
