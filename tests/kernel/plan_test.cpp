#include "kernel/core/plan/plan.h"

#include <gtest/gtest.h>

#include <set>

#include "host/system/strings.h"
#include "kernel/core/plan/conditions.h"
#include "kernel/core/plan/run_labels.h"
#include "kernel/core/plan/settings.h"
#include "tests/support/command.h"

namespace barecount {
namespace {

std::string steps_of(std::string_view plan) {
  std::string steps;
  PlanReader reader{plan};
  while (const auto step = reader.next()) {
    if (!step->run.ok()) {
      steps += as_string("mistake at ", step->line, "; ");
      continue;
    }
    const Run& run = step->run.value();
    steps += as_string(run.program, '|', run.label, '|', run.arguments, '|', run.settings.samples, "; ");
  }
  return steps;
}

TEST(Plan, ReadsTheSameHoweverItWasTyped) {
  for (const char* plan :
       {"samples 5\nrun a as \"b c\" -- x\n", "\xEF\xBB\xBFSamples=5\r\n\r\nRUN a AS \"b c\" -- x",
        "# note\r  samples :\t5 # five\rrun: a as \"b\\x20c\"   --   x  \r"}) {
    EXPECT_EQ(steps_of(plan), "a|b c|x|5; ") << plan;
  }
}

TEST(Plan, NamesTheLineOfEachMistakeAndGoesOn) {
  EXPECT_EQ(steps_of("samples 0\r\nwalk a\nrun \"a\n\nrun a b\nwith pages=3k\nstudy all\nrun a"),
            "mistake at 1; mistake at 2; mistake at 3; mistake at 5; mistake at 6; mistake at 7; a|a||3; ");
}

std::string labels_of(std::string_view plan) {
  const std::string lines = testing::read_text(testing::built_file("programs/lines"));
  const std::string loop = testing::read_text(testing::built_file("programs/loop"));
  const Module files[] = {{"/programs/lines", as_bytes(lines)}, {"/programs/loop", as_bytes(loop)}};
  RunLabels labels;
  std::string list;
  for (PlanReader reader{plan}; std::optional<Step> step = reader.next();) {
    labels.assign(step->run.value(), Modules{files});
    list += as_string(step->run.value().label, "; ");
  }
  return list;
}

TEST(Labels, NumberWhatDoesOtherWork) {
  EXPECT_EQ(labels_of("run a -- x y\nrun a -- \"x y\"\nrun a -- \"x\"   y\nrun b as a\nrun a -- \"\"\nrun a"),
            "a; a (2); a; a (3); a (4); a (5); ");
  EXPECT_EQ(labels_of("run a -- 1\nrun \"a (2)\"\nrun a -- 2\nrun a -- 3\nrun a -- 2"),
            "a; a (2); a (3); a (4); a (3); ");
  // `lines` has 300 by default, and `loop` has no such parameter.
  EXPECT_EQ(labels_of("param lines=300\nrun lines\nrun loop\nparam lines=600\nrun lines\nrun LOOP\nparam "
                      "none\nrun lines"),
            "lines; loop; lines (2); loop; lines; ");
}

TEST(Labels, StayApartInAVeryLongPlan) {
  std::string plan;
  for (int line = 0; line < 2400; ++line) plan += as_string("run a -- ", line, '\n');
  const std::string list = labels_of(plan);
  std::set<std::string_view> labels;
  for (std::string_view rest = list; !(rest = trim(rest)).empty();) labels.insert(take_until(rest, ";"));
  EXPECT_EQ(labels.size(), 2400U);
}

TEST(Conditions, SweepEveryCombination) {
  const Sweep sweep = Sweep::parse("Pages = 4K, 2m,interrupts=0,10 interrupts=20,10").value();
  ASSERT_EQ(sweep.variants(), 6U);
  EXPECT_EQ(as_string(sweep.variant(0)), "interrupts=0 pages=4k");
  EXPECT_EQ(as_string(sweep.variant(5)), "interrupts=20 pages=2m");
  EXPECT_EQ(sweep.variant(5).page_bytes(), 2U * 1024 * 1024);
}

TEST(Conditions, RefuseWhatIsAmbiguous) {
  for (const char* text : {"interrupts=1,000", "interrupts=-1", "interrupts", "interrupts=", "overflow=0",
                           "tlb=hot", "prefetch=l3:off", "colour=red", ""}) {
    EXPECT_FALSE(Sweep::parse(text).ok()) << text;
  }
  EXPECT_TRUE(Sweep::parse("prefetch=l1d-next-line:off+L2-stream:on faults=all").ok());
}

TEST(Parameters, TakeTheLastValue) {
  EXPECT_EQ(find_parameter("lines=1 seconds=2 LINES = 3", "lines"), 3U);
  EXPECT_FALSE(check_parameters("lines=1,000").ok());
}

TEST(Plan, SplitsASweptLineIntoNamedValuesAndOtherText) {
  std::string parts;
  for (std::string_view text = "mov rax, 5; x=1, unroll=10,n=2, warm"; !text.empty();) {
    const SweptValue part = take_swept_value(text);
    ((parts += part.name) += '|').append(part.value) += '\n';
  }
  EXPECT_EQ(parts, "|mov rax, 5; x=1\nunroll|10\nn|2\n|warm\n");
}

}  // namespace
}  // namespace barecount
