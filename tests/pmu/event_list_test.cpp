// `all`, patterns, ranges, and perf's spellings.
#include "kernel/core/events/event_list.h"

#include <fmt/core.h>

#include "host/errors.h"
#include "host/events/expand.h"
#include "host/system/heap_arena.h"
#include "tests/pmu/expect.h"
#include "tests/pmu/fake_cpu.h"
#include "tests/support/event_lists.h"

namespace barecount {
namespace {

using Items = std::vector<std::string>;

// From -e to the kernel's rows. A failure is the only item.
Items items_on(FakeCpu cpu, const std::string& option) try {
  const std::string line = expand_events({option});
  const std::string_view list = line;
  HeapArena arena;
  const auto items = expand_event_lists({&list, 1}, &cpu.pmu().events(), arena);
  if (!items.ok()) return {std::string{items.reason()}};
  Items labels;
  for (const std::string_view item : items.value()) labels.emplace_back(event_label(item).view());
  return labels;
} catch (const InputError& error) {
  return {error.what()};
}

TEST(EventList, ARangeIsEachCodeFromItsFirstToItsLast) {
  EXPECT_EQ(items_on(k8(), "r00fe-r101:k,r00ff:k"), (Items{"r00fe:k", "r00ff:k", "r0100:k", "r0101:k"}));
  EXPECT_EQ(items_on(k8(), "rf-R10"), (Items{"rf", "r10"}));
  EXPECT_EQ(items_on(k8(), "r00-rff").size(), 256);
  EXPECT_EQ(items_on(k8(), "rffffffffffffffff-rffffffffffffffff"), Items{"rffffffffffffffff"});
}

TEST(EventList, APatternMatchesThisCoresNamesInAnyCase) {
  SKIP_IF_EVENT_LISTS_ARE_OLD();
  EXPECT_EQ(items_on(zen4(), "EX_RET_BRN_?KN*:u"), (Items{"ex_ret_brn_tkn:u", "ex_ret_brn_tkn_misp:u"}));
  EXPECT_EQ(items_on(skylake(), "*-branches"),
            (Items{"conditional-branches", "taken-branches", "far-branches"}));
  EXPECT_EQ(
      items_on(skylake(), "BR_INST_RETIRED.NEAR_CALL,br_inst_retired:near_*"),
      (Items{"BR_INST_RETIRED.NEAR_CALL", "BR_INST_RETIRED.NEAR_RETURN", "BR_INST_RETIRED.NEAR_TAKEN"}));
  EXPECT_EQ(items_on(zen4(), "BR_*"), Items{"BR_*"});
  EXPECT_EQ(zen4().why_not("BR_*"), "no event of the Zen 4 matches 'BR_*'");
  EXPECT_HOLDS(items_on(zen4(), "ZZ*")[0], "no event matches 'ZZ*'");
}

TEST(EventList, AllIsTheTableAndThePortableEventsThatItLacks) {
  SKIP_IF_EVENT_LISTS_ARE_OLD();
  const Items skylakes = items_on(skylake(), "ALL");
  EXPECT_EQ(std::ranges::count_if(skylakes, [](auto& name) { return !find_portable(name); }), 564);
  EXPECT_EQ(std::ranges::count(skylakes, "conditional-branches"), 0);
  EXPECT_EQ(std::ranges::count(items_on(arrow_lake(0x2000'0003), "all"), "conditional-branches"), 1);
  EXPECT_EQ(items_on(amd_extended(0xC5'0F00), "all"),
            (Items{"instructions", "cycles", "branches", "branch-misses"}));
  // These have libpfm4's lists, and each name there must be countable.
  for (FakeCpu cpu : {core2(), pentium4(), k7(), phenom(), bulldozer()}) {
    const Items all = items_on(cpu, "all");
    EXPECT_GT(all.size(), 30);
    for (const std::string& name : all) EXPECT_EQ(cpu.why_not(name), "") << name;
  }
}

TEST(EventList, HoldsUpTo4096Events) {
  std::string list;
  for (int code = 1; code <= 4096; ++code) list += fmt::format("r{:x},", code);
  EXPECT_EQ(items_on(k8(), list).size(), 4096);
  EXPECT_EQ(items_on(k8(), "r000-rfff").size(), 4096);
  for (const std::string& more :
       {list + "loads", std::string{"r000-rfff,loads"}, std::string{"r000-rffd,all"}})
    EXPECT_EQ(items_on(k8(), more), Items{"a list may have at most 4,096 events"});
}

TEST(EventList, TakesPerfsGroupsAndModifiers) {
  EXPECT_EQ(items_on(skylake(), "cycles,{instructions, branches}:u,{loads}"),
            (Items{"cycles", "instructions:u", "branches:u", "loads"}));
  EXPECT_EQ(items_on(skylake(), "{cpu/event=0xc4,umask=1/,loads:u,branches - r40c4}:k"),
            (Items{"cpu/event=0xc4,umask=1/k", "loads:uk", "branches:k - r40c4:k"}));
  EXPECT_HOLDS(items_on(skylake(), "{cycles,loads")[0], "must end with }");
  EXPECT_HOLDS(items_on(skylake(), "{cycles}:G")[0], "the modifier 'G' of a group");
  FakeCpu cpu = alder_lake(0x4000'0001);
  for (const auto& [item, rings] :
       std::map<std::string, Rings>{{"cpu_core/branches:u/", Rings::User},
                                    {"cpu_core/branches:k/", Rings::Kernel},
                                    {"branches:upp", Rings::User},
                                    {"branches:P", Rings::User},
                                    {"rc4:kuhD", Rings::Both},
                                    {"BR_INST_RETIRED.ALL_BRANCHES:ppp", Rings::User},
                                    {"cpu_core/br_inst_retired.all_branches/kpp", Rings::Kernel}}) {
    const CounterEvent event = cpu.event(expand_events({item}));
    EXPECT_EQ(std::pair(event.code, event.rings), std::pair(uint64_t{0xC4}, rings)) << item;
  }
}

TEST(EventList, WhatOneCpuCannotCountLeavesTheRest) {
  EXPECT_EQ(items_on(skylake(), "page-faults,instructions"), (Items{"page-faults", "instructions"}));
  EXPECT_HOLDS(skylake().why_not("page-faults"), "counted by Linux");
  EXPECT_HOLDS(skylake().why_not("ex_ret_cond"), "no table lists 'ex_ret_cond' for the Skylake");
  EXPECT_HOLDS(arrow_lake(0x2000'0003).why_not("00.06.CTR=37"), "counter 37");
  EXPECT_HOLDS(items_on(zen4(), "ex_ret_cnd")[0], "did you mean ex_ret_cond");
}

}  // namespace
}  // namespace barecount
