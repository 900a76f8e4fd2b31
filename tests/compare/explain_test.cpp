#include "tests/compare/fixtures.h"

namespace barecount::testing {
namespace {

const std::string kBare = machine("hardware") + count_of("instructions", "1000000,1000000", "'correction':1");
const std::string kBaseline = kBare + all_effects();

// Each sample has 1 entry, 2 system calls and 3 page faults.
std::string under_linux(const std::string& samples, const std::string& interrupts,
                        const std::string& gate = "int80") {
  return machine("linux") + count_of("instructions", samples,
                                     "'doses':{'entry':{'samples':[1,1,1]},'faults':{'samples':[3,3,3]},"
                                     "'syscalls':{'samples':[2,2,2],'gate':'" +
                                         gate + "'}" + interrupts + '}');
}
const std::string kCounted = ",'interrupts':{'samples':[10,900,20]}";
const std::string kLinux = under_linux("1000016,1000906,1000026", kCounted);

TEST_F(Comparison, ExplainsEachSampleByItsOwnDoses) {
  const Results results = compare({kLinux, kBaseline});
  const Record difference = results.only("difference");
  EXPECT_EQ(difference.number("total"), 26);
  EXPECT_EQ(difference.text("causes"), R"({"entry":1,"syscalls":2,"interrupts":20,"faults":3})");
  EXPECT_EQ(difference.number("worst_unexplained"), 0);
  EXPECT_EQ(difference.objects("by_sample").back().object("causes").value().number("interrupts"), 900);
  EXPECT_TRUE(has(results.output, "walk instructions - 1,000,000 n=2 1,000,026 n=3, -10 to +880"));
  EXPECT_TRUE(has(results.output,
                  "26 too many: 20 from interrupts, 3 from page faults, 2 from system-call returns, "
                  "1 from entry, 0 unexplained"));
}

TEST_F(Comparison, ShowsTheRemainderOfAnOutlier) {
  const Results results = compare({kBaseline, under_linux("1000016,1000913,1000026", kCounted)});
  EXPECT_EQ(results.only("difference").number("unexplained"), 0);
  EXPECT_EQ(results.only("difference").number("worst_unexplained"), 7);
  EXPECT_TRUE(has(results.output, "a sample of 1,000,913: 913 too many: 900 from interrupts"));
  EXPECT_TRUE(has(results.output, "0 fully explained, 1 with a remainder"));
}

TEST_F(Comparison, ChargesASystemCallByItsGate) {
  const Record difference =
      compare({kBaseline, under_linux("1000014,1000904,1000024", kCounted, "syscall")}).only("difference");
  EXPECT_EQ(difference.text("causes"), R"({"entry":1,"interrupts":20,"faults":3})");
  EXPECT_EQ(difference.number("worst_unexplained"), 0);
}

// A snippet's doses are those of `twice` less those of `once`, and so can be negative.
TEST_F(Comparison, ExplainsASnippetsCopies) {
  const std::string copies = "'region':'copies','copies':100";
  const std::string with_calls =
      machine("linux", "'revision':1") +
      count_of("instructions", "298,301",
               copies +
                   ",'doses':{'entry':{'samples':[0,0]},'faults':{'samples':[0,0]},"
                   "'syscalls':{'samples':[100,100],'gate':'int80'},'interrupts':{'samples':[-2,1]}}");
  const Record net =
      compare({machine("hardware", "'revision':1") + count_of("instructions", "200", copies) + all_effects(),
               with_calls})
          .only("difference");
  EXPECT_EQ(net.text("causes"), R"({"syscalls":100,"interrupts":-2})");
  EXPECT_EQ(net.number("worst_unexplained"), 0);

  // The first release left the calls in.
  const Record gross =
      compare({machine("hardware") + count_of("instructions", "300", copies) + all_effects(), with_calls})
          .only("difference");
  EXPECT_EQ(gross.text("causes"), R"({"interrupts":-2})");
  EXPECT_EQ(gross.number("worst_unexplained"), 0);
}

TEST_F(Comparison, LeavesAMissingEffectUnexplainedAndNamesTheCommand) {
  const Results results = compare({replaced(kBaseline, effect("faults"), ""), kLinux});
  EXPECT_EQ(results.only("difference").number("unexplained"), 3);
  EXPECT_EQ(results.only("difference").texts("missing_effects"), Words{"faults"});
  EXPECT_TRUE(has(results.output, "`barecount image determinism -e instructions"));
}

TEST_F(Comparison, TakesEntryAndCallsFromCalibration) {
  const auto cost = [](const std::string& name, const std::string& figures) {
    return record("calibration", "'event':'instructions','cost':'" + name + "'," + figures);
  };
  const Record difference = compare({kBare + cost("entry", "'least':9,'exact':true,'width':32") +
                                         cost("entry", "'least':1,'exact':true,'width':64") +
                                         cost("int80", "'least':1,'most':2,'exact':false,'width':64"),
                                     kLinux})
                                .only("difference");
  EXPECT_EQ(difference.text("causes"), R"({"entry":1})");
  EXPECT_EQ(difference.number("unexplained"), 25);
}

TEST_F(Comparison, UsesEffectsFromTheBaselinesMachineOnly) {
  EXPECT_EQ(
      compare({kBare, kLinux, machine("hardware") + all_effects()}).only("difference").number("unexplained"),
      0);
  EXPECT_EQ(
      compare({kBare, kLinux, machine("model") + all_effects()}).only("difference").number("unexplained"),
      26);
}

TEST_F(Comparison, PassesOverAnEffectThatHoldsTheProgramsOwnWork) {
  const std::string gross = effect("syscalls", "5", "'exact':true,'includes_own_work':true");
  EXPECT_EQ(compare({kBare + gross, kLinux}).only("difference").number("unexplained"), 26);
}

TEST_F(Comparison, SaysAboutForAFittedEffect) {
  const Results results = compare({kBare + effect("interrupts", "0.5", "'exact':false"), kLinux});
  EXPECT_TRUE(has(results.output, "26 too many: about 10 from 20 interrupts, 16 unexplained"));
}

TEST_F(Comparison, NeverTakesABoundForADose) {
  const auto bounded = [&](const std::string& bound) {
    return compare(
        {kBaseline,
         under_linux("1000026,1000026,1000026",
                     ",'interrupts':{'bound':true,'how':'/proc/interrupts','samples':[" + bound + "]}")});
  };
  EXPECT_TRUE(has(bounded("25,25,25").output,
                  "20 unexplained (consistent with 20 interrupts; at most 25 by /proc/interrupts)"));
  EXPECT_FALSE(bounded("19,19,19").only("difference").has("consistent_with"));
}

// Weaver, perfmon2-devel, 22 March 2010.
TEST_F(Comparison, ExplainsTheReadingOf2010) {
  const std::string baseline = machine("model") + count_of("instructions", "10000000000") +
                               count_of("branches", "4999989997") + all_effects() +
                               replaced(all_effects(), "instructions", "branches");
  const Results results = compare(
      {baseline, perf_stat("  10000000514  instructions\n  4999990511  branches\n  1  page-faults\n")});
  ASSERT_EQ(results.all("difference").size(), 2U);
  for (const Record& difference : results.all("difference")) {
    EXPECT_EQ(difference.number("total"), 514);
    EXPECT_EQ(difference.text("causes"), R"({"faults":1})");
    EXPECT_EQ(difference.text("consistent_with"), R"({"interrupts":512,"entry":true})");
  }
  EXPECT_TRUE(
      has(results.output,
          "514 too many: 1 from a page fault, 513 unexplained (consistent with 512 interrupts and entry)"));
}

// 0xC8 is HW_INT_RCV on the Core 2.
TEST_F(Comparison, TakesAnImportsDosesFromTheSameRunOfPerf) {
  const std::string first = perf_stat("  1000043  instructions:u\n  40  r5100c8:u\n  2  faults:u\n");
  const std::string other = perf_stat("  7  branches:u\n  999  r5100c8:u\n  99  faults:u\n");
  const Results results = compare({kBaseline, other + first});
  EXPECT_TRUE(
      has(results.output,
          "43 too many: 40 from interrupts, 2 from page faults, 1 unexplained (consistent with entry)"));
}

TEST_F(Comparison, JoinsOnlyTheSameInputsAndNamesOtherLibraries) {
  const auto run = [](const char* source, const std::string& inputs, const std::string& library) {
    return machine(source) +
           record("program", "'benchmark':'walk','dynamic':true,'libraries':[{'path':'/l','hash':'" +
                                 library + "'}]" +
                                 (source == std::string{"linux"} ? ",'world':'image'" : "")) +
           count_of("instructions", library == "1" ? "1000" : "1900", "'inputs':'" + inputs + "'");
  };
  EXPECT_TRUE(compare({run("hardware", "a", "1"), run("linux", "b", "1")}).all("difference").empty());
  EXPECT_EQ(compare({run("hardware", "a", "1"), run("linux", "a", "1")}).only("difference").number("total"),
            0);
  EXPECT_EQ(compare({run("hardware", "a", "1"), run("linux", "a", "2")}).only("difference").texts("traps"),
            (Words{"different-libraries", "missing-effects"}));
}

TEST_F(Comparison, WarnsOfWhatMisleads) {
  const auto traps = [&](const std::string& other) {
    const Record difference = compare({kBaseline, other}).only("difference");
    EXPECT_FALSE(difference.has("consistent_with")) << other;
    return difference.texts("traps");
  };
  const std::string same = count_of("instructions", "1000000");
  EXPECT_EQ(traps(machine("vm") + same), Words{});
  EXPECT_EQ(traps(machine("model") + same), Words{"model"});
  EXPECT_EQ(traps(replaced(machine("vm"), "23", "26") + same), Words{"different-cpus"});
  EXPECT_EQ(traps(machine("hardware", "'microcode':'0x2'") + same), Words{"different-microcode"});
  EXPECT_EQ(traps(same), Words{"unknown-source"});
  EXPECT_EQ(traps(machine("linux") + count_of("instructions", "2000100")), Words{"ratio"});
  EXPECT_EQ(traps(machine("linux") + count_of("instructions", "250000")), Words{"ratio"});
  EXPECT_EQ(traps(machine("linux") + count_of("instructions", std::to_string(1'000'050 + (1LL << 40)))),
            Words{"wrapped"});
  EXPECT_EQ(traps(machine("linux") + record("program", "'benchmark':'walk','dynamic':true") +
                  count_of("instructions", "1080000")),
            Words{"dynamic"});
  const auto under_zen = [&](const std::string& is_on, const char* samples) {
    return traps(machine("linux", "'microcode':'0x1','speclockmap':" + is_on) +
                 count_of("instructions", samples));
  };
  EXPECT_EQ(under_zen("true", "1080000"), Words{"speclockmap"});
  EXPECT_EQ(under_zen("false", "1080000"), Words{});
  EXPECT_EQ(under_zen("true", "999000"), Words{}) << "it cannot make a count smaller";
  EXPECT_EQ(traps(perf_stat("  999,000  instructions  (50.00%)\n")), (Words{"by-name", "ring", "estimate"}));
}

}  // namespace
}  // namespace barecount::testing
