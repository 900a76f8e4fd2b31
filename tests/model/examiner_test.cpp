// The model must be able to fail a driver. Each test breaks a copy of one, rebuilds the kernel and boots it.
#include <gtest/gtest.h>

#include "tests/support/assemble.h"
#include "tests/support/command.h"

namespace barecount::testing {
namespace {

// 1000 turns of a taken branch and one that is not.
constexpr const char* kLoop = "mov ecx, 1000\n turn: test ecx, ecx\n jz turn\n dec ecx\n jnz turn\n EXIT 0";
constexpr int64_t kExaminedBranches = 2 * 1000 + 1;

class Examiner : public ::testing::Test {
 protected:
  // The copy keeps its times, so make compiles only what is changed.
  Examiner() {
    std::filesystem::create_directory(tree_ / "build");
    run({"cp", "-a", "Makefile", ".ci", "bench", "boot", "kernel", "linker", "host", "tests", tree_.path()});
    for (const auto& entry : std::filesystem::directory_iterator{BUILD_FOLDER}) {
      const std::string name = entry.path().filename();
      if (name == "barecount" || name == "lib" || name == "generated" || name == "units" ||
          name.starts_with("kernel") || name.starts_with("bench")) {
        run({"cp", "-a", entry.path(), tree_ / "build"});
      }
    }
  }

  static void run(const Words& words) {
    const Finished finished = run_to_end({words, {"MAKEFLAGS="}}, kTimeLimit);
    if (finished.status != 0) throw std::runtime_error{words[0] + " failed: " + finished.errors};
  }

  void mutate(const Path& file, const std::string& from, const std::string& to) {
    std::string source = read_text(tree_ / file);
    const size_t position = source.find(from);
    if (position == std::string::npos || source.find(from, position + 1) != std::string::npos) {
      throw std::runtime_error{file.string() + " no longer holds this exactly once: " + from};
    }
    write_file(tree_ / file, source.replace(position, from.size(), to));
    run({"make", "-C", tree_.path(), "BUILD=build", "build/lib/barecount/kernel64.elf"});
  }

  Results count_branches(const std::string& cpu) {
    const Path output = tree_ / "results.jsonl";
    Results results{run_to_end({{tree_ / "build/barecount", "run", "--cpu", cpu, "-o", output, "-r", "1",
                                 "-e", "branches", program_}},
                               kTimeLimit),
                    {}};
    results.records = parse_json_lines(read_text(output));
    return results;
  }

  const TemporaryFolder tree_;
  const Path program_ = assemble(tree_ / "loop", 64, kLoop);
};

// Linux had this very mistake before 2.6.35. Intel's code for branches is AMD's for taken ones.
TEST_F(Examiner, AWrongEventCodeGivesAWrongCount) {
  expect_samples(count_branches("zen4").count("loop", "branches"), kExaminedBranches);
  mutate("kernel/core/events/amd_events.cpp", "encode(0xC2)", "encode(0xC4)");
  expect_samples(count_branches("zen4").count("loop", "branches"), 999 + 1);
}

TEST_F(Examiner, AMissingGlobalEnableCountsNothingWhereFirmwareLeftItZero) {
  expect_samples(count_branches("skylake,global-enable=0").count("loop", "branches"), kExaminedBranches);
  mutate("kernel/core/pmu/intel.cpp", "if (leaf.version >= 2) global_ = kGlobal;", "");
  expect_samples(count_branches("skylake").count("loop", "branches"), kExaminedBranches);

  const Results results = count_branches("skylake,global-enable=0");
  ASSERT_FALSE(results.all("proof").empty());
  for (const Record& proof : results.all("proof")) EXPECT_EQ(proof.number("measured"), 0) << proof.json();
  EXPECT_TRUE(results.only("pmu").has("reason"));
  for (const Record& count : results.all("count")) EXPECT_TRUE(count.numbers("samples").empty());
}

TEST_F(Examiner, AReservedBitIsAReportedFault) {
  mutate("kernel/core/pmu/pmu.cpp", "value | select_bits::kEnable", "value | select_bits::kEnable | bit(63)");
  const Results results = count_branches("skylake");
  EXPECT_NE(results.output.find("#GP"), std::string::npos) << results.output;
  for (const Record& count : results.all("count")) EXPECT_TRUE(count.numbers("samples").empty());
}

}  // namespace
}  // namespace barecount::testing
