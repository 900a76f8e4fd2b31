// The sticks and the CSV files of af98ba1. released_test.cpp opens its results.
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

Path of_af98ba1(const Path& name) { return "tests/released/af98ba1" / name; }

// Boots today's image with a stick's plan and files in place of its own.
std::vector<Record> counts_of_stick(const char* stick) {
  const TemporaryFolder folder;
  const Path image = folder / "stick.img";
  EXPECT_EQ(barecount({"image", "loop", "-o", image}).status, 0);
  for (const Path& file : files_in(of_af98ba1(stick))) {
    const char* const place = file.filename() == "plan.txt" ? "::/" : "::/programs/";
    EXPECT_EQ(run_to_end({{"mcopy", "-o", "-i", image.string() + "@@1M", file, place}}).status, 0);
  }
  const Results results = run_on("ideal", {"--image", image});
  EXPECT_EQ(results.status, 0) << results.errors;
  return results.all("count");
}

TEST(ReleasedStick, GivesItsProgramItsInputFilesAndVariable) {
  const std::vector<Record> counts = counts_of_stick("stick");
  ASSERT_EQ(counts.size(), 4);
  // A turn for each byte of the input, of the file, and of "WORD=abc" with its end.
  expect_samples(counts[1], 7 + 100 + 9);
  expect_samples(counts[3], 7 + 30 + 9);
  EXPECT_EQ(counts[1].text("swept"), "name=link");
  EXPECT_EQ(counts[3].text("swept"), "name=thirty");
}

TEST(ReleasedStick, CountsItsSnippet) {
  const std::vector<Record> counts = counts_of_stick("snippet-stick");
  ASSERT_EQ(counts.size(), 4);
  expect_samples(counts[0], 4 * 10);
  expect_samples(counts[1], 10);
  expect_samples(counts[2], 4 * 100);
  expect_samples(counts[3], 100);
}

TEST(ReleasedCsv, HoldsTheSamplesOfItsRun) {
  for (const std::string name : {"arguments", "snippets", "sweeps"}) {
    const std::vector<Record> counts = results_of("read", {of_af98ba1(name + ".csv")}).all("count"),
                              stored =
                                  Results{{}, parse_json_lines(read_text(of_af98ba1(name + ".jsonl")))}.all(
                                      "count");
    ASSERT_EQ(counts.size(), stored.size()) << name;
    for (size_t i = 0; i < counts.size(); ++i) {
      EXPECT_EQ(counts[i].text("event"), stored[i].text("event")) << name;
      EXPECT_EQ(counts[i].numbers("samples"), stored[i].numbers("samples")) << name;
    }
  }
}

}  // namespace
}  // namespace barecount::testing
