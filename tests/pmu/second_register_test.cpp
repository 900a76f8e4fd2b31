// Events with a second register, and those that are taken alone. Addresses and values are those of Intel's
// skylake_core.json and Linux's msr-index.h.
#include "host/events/expand.h"
#include "kernel/core/pmu/schedule.h"
#include "tests/pmu/expect.h"
#include "tests/pmu/fake_cpu.h"

namespace barecount {
namespace {

constexpr const char* kAnyRead = "OFFCORE_RESPONSE.DEMAND_DATA_RD.ANY_RESPONSE";

TEST(SecondRegister, IsSetBeforeTheCounterStartsAndClearedAfterThePass) {
  FakeCpu cpu = with_second_registers(skylake());
  cpu.program({{1, kAnyRead}});
  EXPECT_EQ(cpu.msrs[0x1A6], 0x1'0001);
  EXPECT_EQ(cpu.msrs[0x187], 0x41'01B7);
  cpu.program({{0, "FRONTEND_RETIRED.DSB_MISS"}});
  EXPECT_EQ(std::pair(cpu.msrs[0x1A6], cpu.msrs[0x3F7]), std::pair(uint64_t{0}, uint64_t{0x11}));
  cpu.msrs[0x3F7] = 0x12;
  EXPECT_HOLDS(cpu.pmu().verify_selects().reason(), "MSR 0x3f7 reads 0x12");
}

TEST(SecondRegister, EverySpellingGivesItsValue) {
  FakeCpu cpu = with_second_registers(skylake());
  for (const char* item :
       {kAnyRead, "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/", "cpu/r1b7,config1=0x10001/",
        "B7.01.MSR_RSP0=0x10001", "OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE"}) {
    const CounterEvent event = cpu.event(expand_events({item}));
    EXPECT_EQ(std::pair(event.code, event.second),
              std::pair(uint64_t{0x01B7}, SecondRegister{0x1A6, 0x1'0001}))
        << item;
  }
  EXPECT_EQ(cpu.event("BB.01.MSR_RSP1=2").second, (SecondRegister{0x1A7, 2}));
  EXPECT_EQ(cpu.event("cpu/event=0xbb,umask=1,offcore_rsp=2/").second, (SecondRegister{0x1A7, 2}));
  EXPECT_EQ(cpu.event("cpu/event=0xc6,umask=1,frontend=0x11/").second, (SecondRegister{0x3F7, 0x11}));
  // nanoBench's files leave this value out, and the name supplies it.
  EXPECT_EQ(cpu.event("FRONTEND_RETIRED.DSB_MISS{*=C6.01.TakenAlone}").second, (SecondRegister{0x3F7, 0x11}));
}

TEST(SecondRegister, ACodeThatNeedsOneIsNeverCountedWithoutIt) {
  for (const char* item :
       {"r01b7", "r01bb", "r01cd", "r01c6", "r10001c6", "C6.01.TakenAlone", "B7.01.MSR_PF=1",
        "CD.01.MSR_3F6H=4", "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4", "OFFCORE_RESPONSE"}) {
    EXPECT_HOLDS(with_second_registers(skylake()).why_not(item), "second register") << item;
  }
  for (const char* item : {"r012a", "r012b", "r01cd", "r01c6", "r04c2"})
    EXPECT_HOLDS(with_second_registers(alder_lake(0x4000'0001)).why_not(item), "second register") << item;
  for (const char* item : {"r01b7", "r02b7", "r05d0"})
    EXPECT_HOLDS(with_second_registers(alder_lake(0x2000'0001)).why_not(item), "second register") << item;
  EXPECT_HOLDS(arrow_lake(0x4000'0003).why_not("r03c6"), "second register");
}

TEST(SecondRegister, WhatCannotBeSetIsUnsupportedByItself) {
  EXPECT_HOLDS(skylake().why_not(kAnyRead), "MSR 0x1a6 raised #GP");  // As under KVM.
  FakeCpu cpu = skylake();
  cpu.declare(0x1A6, 1, 0x3F'FFFF'8FFF);
  EXPECT_HOLDS(cpu.why_not("B7.01.MSR_RSP0=0x1000"), "writing 0x1000 to MSR 0x1a6 raised #GP");
  EXPECT_HOLDS(cpu.why_not("C4.00.MSR_RSP0=1"), "takes no second register");
  EXPECT_HOLDS(zen4().why_not("B7.01.MSR_RSP0=1"), "takes no second register");
}

unsigned passes_with_second_registers(const std::vector<const char*>& items) {
  FakeCpu cpu = with_second_registers(skylake());
  std::vector<ResolvedEvent> events;
  events.reserve(items.size());
  for (const char* item : items) events.push_back(cpu.pmu().resolve(item).value());
  std::vector<std::optional<Placement>> placements(events.size());
  const unsigned passes = schedule(cpu.pmu(), cpu.pmu().description().counters, events, placements);
  return std::ranges::all_of(placements, [](auto& placement) { return placement.has_value(); }) ? passes : 0;
}

TEST(SecondRegister, HoldsOneValueInAPass) {
  EXPECT_EQ(passes_with_second_registers({kAnyRead, "branches", "loads"}), 1);
  EXPECT_EQ(passes_with_second_registers({kAnyRead, "B7.01.MSR_RSP0=2"}), 2);
  EXPECT_EQ(passes_with_second_registers({kAnyRead, "BB.01.MSR_RSP1=2"}), 1);
}

TEST(SecondRegister, ADifferenceOfTwoOffcoreEventsTakesBothRegisters) {
  FakeCpu cpu = with_second_registers(skylake());
  const ResolvedEvent event = cpu.pmu().resolve(std::string{kAnyRead} + " - B7.01.MSR_RSP0=2").value();
  EXPECT_EQ(event.minus.value_or(CounterEvent{}).code, 0x01BB);
  EXPECT_EQ(event.minus.value_or(CounterEvent{}).second, (SecondRegister{0x1A7, 2}));
}

TEST(TakenAlone, LeavesOnlyTheFixedCountersToOthers) {
  for (const char* alone : {"FRONTEND_RETIRED.DSB_MISS", "C4.02.TakenAlone"}) {
    EXPECT_EQ(passes_with_second_registers({alone, "instructions", "cycles"}), 1) << alone;
    EXPECT_EQ(passes_with_second_registers({"loads", alone, "stores"}), 2) << alone;
  }
  EXPECT_EQ(passes_with_second_registers({"C4.02.TakenAlone - loads"}), 0);
}

}  // namespace
}  // namespace barecount
