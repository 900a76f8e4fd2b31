// The expected figures are those of Weaver, Terpstra and Moore (ISPASS 2013), or drawn by the test itself.
#include <fmt/core.h>

#include <array>
#include <random>

#include "tests/studies/findings.h"

namespace barecount::testing {
namespace {

Results determinism(const std::string& cpu, const std::string& events) {
  Results results = run_on(cpu, {"determinism", "-e", events});
  EXPECT_EQ(results.status, 0) << results.errors;
  return results;
}

void expect_per_interrupt_and_fault(const Results& results, const std::string& event, int per) {
  expect_effect(results, event, "interrupts", per);
  expect_effect(results, event, "faults", per);
  expect_effect(results, event, "page-walks", 0);
  const Record advice = the(results, "finding", {{"event", event}, {"recommended", ""}});
  EXPECT_EQ(advice.text("recommended"), per == 0 ? "true" : "false") << advice.json();
}

TEST(Determinism, Core2AddsAnInstructionAndNoStore) {
  const Results results = determinism("core2", "instructions,stores");
  expect_per_interrupt_and_fault(results, "instructions", 1);
  expect_per_interrupt_and_fault(results, "stores", 0);
  EXPECT_EQ(the(results, "finding", {{"perf", ""}}).text("perf"), "r02c0:u") << "INST_RETIRED.STORES";
  EXPECT_EQ(the(results, "finding", {{"study", "rings"}, {"passed", ""}}).text("passed"), "true");
  for (const char* cause : {"interrupts", "faults"}) {
    for (const auto& [event, per] : {std::pair{"instructions", 1}, {"stores", 0}})
      EXPECT_EQ(the(results, "finding", {{"event", event}, {"study", "rep"}, {"cause", cause}}).number("per"),
                per);
  }
  EXPECT_TRUE(has(
      results.output,
      "verdict\nstores r02c0 0 0 0 0 - exact\ninstructions r00c0 +1 +1 +1 0 - exact after subtracting\n"));
  EXPECT_LE(std::ranges::count(results.output, '\n'), 50);
}

TEST(Determinism, NehalemAddsBoth) {
  const Results results = determinism("nehalem", "instructions,stores");
  expect_per_interrupt_and_fault(results, "instructions", 1);
  expect_per_interrupt_and_fault(results, "stores", 1);
}

TEST(Determinism, NothingMovesTheIdealCpuAndCyclesGetNoVerdict) {
  const Results results = determinism("ideal", "instructions,stores,cycles");
  for (const char* event : {"instructions", "stores"}) {
    expect_per_interrupt_and_fault(results, event, 0);
    for (const char* cause : {"syscalls", "vmexits", "entry"}) expect_effect(results, event, cause, 0);
  }
  EXPECT_TRUE(matching(results, "effect", {{"event", "cycles"}}).empty());
  EXPECT_TRUE(matching(results, "finding", {{"event", "cycles"}}).empty());
}

TEST(Determinism, PhenomAddsAnInstructionAndABranchButNoNearOne) {
  const Results results = determinism("phenom", "instructions,branches,branches - far-branches");
  expect_per_interrupt_and_fault(results, "instructions", 1);
  expect_per_interrupt_and_fault(results, "branches", 1);
  expect_per_interrupt_and_fault(results, "branches - far-branches", 0);
}

// --gtest_random_seed=N repeats a draw.
class RandomProfile : public ::testing::Test {
 protected:
  int draw(const std::string& event, const std::string& cause) {
    const int amount = std::uniform_int_distribution{0, 9}(random_);
    cpu_ += fmt::format(",miscount={}:{}:{}", event, cause, amount);
    return amount;
  }

  std::mt19937 random_{static_cast<unsigned>(::testing::UnitTest::GetInstance()->random_seed())};
  std::string cpu_ = "ideal";
};

TEST_F(RandomProfile, DeterminismRecoversEachMiscount) {
  std::map<std::array<std::string, 2>, int> drawn;
  for (const char* event : {"instructions", "conditional-branches", "stores"}) {
    for (const char* cause : {"interrupts", "faults", "syscalls"}) drawn[{event, cause}] = draw(event, cause);
    drawn[{event, "vmexits"}] = draw(event, "cpuid");
  }
  // Every other cause brings page walks with it, so these get an event of their own.
  drawn[{"loads", "page-walks"}] = draw("loads", "page-walks");
  SCOPED_TRACE(cpu_);
  const Results results = determinism(cpu_, "instructions,conditional-branches,stores,loads");
  for (const auto& [subject, amount] : drawn) expect_effect(results, subject[0], subject[1], amount);
}

TEST_F(RandomProfile, InstructionsRecoversEachMiscountAndInventsNone) {
  const std::map<std::string, Words> benchmarks_of_class{
      {"rep", {"rep_movs", "rep_stos", "rep_lods", "rep_cmps", "rep_scas", "rep_empty"}},
      {"locked", {"locked_add", "locked_xchg"}},
      {"fence", {"sfence", "mfence"}},
      {"x87-save", {"x87_save", "fxsave"}},
      {"fldcw", {"fldcw", "fldcw_rounding", "fldcw_rounding"}},
      {"x87-restore", {"x87_restore"}},
      {"fwait", {"x87_wait"}},
      {"cmov", {"cmov"}},
      {"cpuid", {"cpuid"}},
      {"leave", {"leave"}},
      {"clflush", {"clflush"}},
      {"unaligned-store", {"unaligned_store"}},
      {"maskmovq", {"maskmovq"}},
      {"padd-load", {"padd_load"}},
      {"cvtpd2pi-load", {"cvtpd2pi_load"}},
      {"emms", {"emms"}}};
  std::map<std::string, double> drawn, found;
  for (const std::string event : {"instructions", "loads"}) {
    for (const auto& [name, benchmarks] : benchmarks_of_class) {
      const int amount = draw(event, name);
      for (size_t i = 0; amount != 0 && i < benchmarks.size(); ++i)
        drawn[benchmarks[i] + ' ' + event] += amount;
    }
  }
  const Results results =
      run_on(cpu_, {"instructions", "-r", "1", "-e", "instructions,branches,loads,stores"});
  for (const Record& finding : matching(results, "finding", {{"exact", "true"}})) {
    found[finding.text("benchmark") + ' ' + finding.text("event")] = decimal(finding, "per");
  }
  EXPECT_EQ(found, drawn) << cpu_;
  EXPECT_TRUE(matching(results, "finding", {{"exact", "false"}}).empty());
}

}  // namespace
}  // namespace barecount::testing
