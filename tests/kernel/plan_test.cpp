#include "kernel/core/plan/plan.h"

#include <gtest/gtest.h>

#include "host/system/string_sink.h"
#include "kernel/core/plan/conditions.h"
#include "kernel/core/plan/parameters.h"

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

}  // namespace
}  // namespace barecount
