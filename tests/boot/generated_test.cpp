#include <gtest/gtest.h>

#include "tests/support/assemble.h"
#include "tests/support/command.h"
#include "tests/support/generator.h"

namespace barecount::testing {
namespace {

using Events = std::map<std::string, int64_t Counts::*>;

const Events kBasic{{"instructions", &Counts::instructions}, {"branches", &Counts::branches}};

// The widths alternate at the same addresses, so nothing may be left over from the program before.
void expect_exact(const std::string& cpu, unsigned first_seed, unsigned programs, Events events,
                  bool wide_too = true) {
  events.insert(kBasic.begin(), kBasic.end());
  const TemporaryFolder folder;
  std::map<std::string, Counts> expected;
  Words words{"-r", "2"};
  for (unsigned seed = first_seed; seed < first_seed + programs; ++seed) {
    const int width = wide_too && seed % 2 == 0 ? 64 : 32;
    const Generated program = generate_program(seed, width);
    const std::string name = "seed" + std::to_string(seed);
    words.push_back(assemble(folder / name, width, program.code, {"-Ttext-segment=0x400000"}));
    expected[name] = program.counts;
  }
  for (const auto& [event, field] : events) words.insert(words.end(), {"-e", event});
  const Results results = run_on(cpu, words);
  EXPECT_EQ(results.status, 0) << results.errors;
  for (const auto& [name, counts] : expected) {
    for (const auto& [event, field] : events) expect_samples(results.count(name, event), counts.*field);
  }
}

TEST(Generated, CountExactlyOnTheIdealCpu) {
  expect_exact("ideal", 100, 24,
               {{"conditional-branches", &Counts::conditional},
                {"taken-branches", &Counts::taken},
                {"far-branches", &Counts::far},
                {"loads", &Counts::loads},
                {"stores", &Counts::stores}});
}

TEST(Generated, CountExactlyWhereEachReturnMiscounts) {
  expect_exact("skylake", 200, 8, {{"conditional-branches", &Counts::conditional}});
}

TEST(Generated, CountExactlyOnAmdWithTheirX87Work) {
  expect_exact("k8", 300, 8, {{"taken-branches", &Counts::taken}, {"fp-instructions", &Counts::x87}});
}

TEST(Generated, CountExactlyUnderThe32BitKernel) { expect_exact("k7", 400, 8, {}, false); }

}  // namespace
}  // namespace barecount::testing
