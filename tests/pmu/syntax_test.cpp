#include "host/events/expand.h"
#include "kernel/core/events/event_list.h"
#include "tests/pmu/expect.h"
#include "tests/pmu/fake_cpu.h"

namespace barecount {
namespace {

TEST(EventList, SplitsAtCommasOutsideSlashes) {
  EXPECT_EQ(split_event_lists({" cycles, cpu/event=0xc4,umask=0x11/k,,branches - far-branches ,"}),
            (std::vector<std::string>{"cycles", "cpu/event=0xc4,umask=0x11/k", "branches - far-branches"}));
}

TEST(EventList, EverySpellingOfOneEventGivesItsCodeAndMeaning) {
  FakeCpu cpu = ice_lake();
  for (const char* item : {"conditional-branches", "Conditional-Branches:U", "papi_br_cn", "r11c4", "R0x11C4",
                           "r5311c4", "cpu/event=0xc4,umask=0x11/", "CPU/ Event = 196 , UMASK=0X11, inv=0 /u",
                           "cpu/config=0x11c4/", "cpu/r11c4/", "cpu/conditional-branches/", "C4.11",
                           "c4.11.cmsk=0", "Mine{*=C4.11}", "X{skl=0x1c4;spr+icl=0x11c4}"}) {
    ASSERT_EQ(check_event_list(item).reason(), "") << item;
    EXPECT_EQ(cpu.event(item), (CounterEvent{0x11C4, 0xFF, Rings::User, Portable::Conditional, ""})) << item;
  }
}

TEST(EventList, FieldsLandOnTheirBits) {
  FakeCpu cpu = skylake();
  for (const char* item : {"cpu/event=0x0e,umask=1,cmask=16,edge,inv=1,any/", "0E.01.CMSK=16.EDG.INV.AnyT",
                           "0e.01.anyt.inv.edg.CMSK=0x10"}) {
    EXPECT_EQ(cpu.event(item).code, 0x10A4'010E) << item;
    EXPECT_EQ(name_of(cpu.event(item).meaning), "");
  }
  EXPECT_EQ(cpu.event("C0.00.CTR=2").counters, 0x4);
  EXPECT_HOLDS(cpu.why_not("C0.01.CTR=2"), "on counter 2");
}

TEST(EventList, TakesRingsAndDifferences) {
  FakeCpu cpu = skylake();
  const ResolvedEvent event = cpu.pmu().resolve("branches:uk - cpu/event=0xc4,umask=0x40/k").value();
  const CounterEvent minus = event.minus.value_or(CounterEvent{});
  EXPECT_EQ(event.plus.rings, Rings::Both);
  EXPECT_EQ(minus.rings, Rings::Kernel);
  EXPECT_EQ(name_of(minus.meaning), "far-branches");
  EXPECT_EQ(cpu.event("A:B:k{skl=0xc4}").rings, Rings::Kernel);
}

TEST(EventList, TakesASum) {
  FakeCpu cpu = skylake();
  const ResolvedEvent sum = cpu.pmu().resolve("X{skl+icl=0x81d0} + stores").value();
  EXPECT_EQ(name_of(sum.plus.meaning), "loads");
  EXPECT_EQ(name_of(sum.minus.value_or(CounterEvent{}).meaning), "stores");
  EXPECT_TRUE(sum.is_sum);
  EXPECT_FALSE(cpu.pmu().resolve("loads - stores").value().is_sum);
  EXPECT_EQ(split_event_lists({"{loads + stores}:k"}), std::vector<std::string>{"loads:k + stores:k"});
}

TEST(EventList, PerfsAndPapisNamesMeanPortableEvents) {
  FakeCpu cpu = skylake();
  for (const auto& [name, meaning] :
       std::map<std::string_view, std::string_view>{{"PAPI_TOT_INS", "instructions"},
                                                    {"PAPI_TOT_CYC", "cycles"},
                                                    {"PAPI_BR_INS", "branches"},
                                                    {"PAPI_LD_INS", "loads"},
                                                    {"PAPI_SR_INS", "stores"},
                                                    {"PAPI_FP_INS", "fp-instructions"},
                                                    {"PAPI_FP_OPS", "flops"},
                                                    {"PAPI_L1_DCM", "l1d-replacements"},
                                                    {"PAPI_TLB_DM", "dtlb-walks"},
                                                    {"PAPI_HW_INT", "interrupts"},
                                                    {"cpu-cycles", "cycles"},
                                                    {"branch-instructions", "branches"},
                                                    {"l1-dcache-stores", "stores"},
                                                    {"ref-cycles", "ref-cycles"}}) {
    EXPECT_EQ(name_of(cpu.event(name).meaning), meaning);
  }
  EXPECT_HOLDS(cpu.why_not("LLC-load-misses"), "use a native name");
}

// AMD's LsDispatch counts at dispatch, and Intel's MEM_INST_RETIRED at retirement.
TEST(EventList, SaysWhichEventsAreSpeculativeInAnySpelling) {
  for (const std::string_view item : {"loads", "r529", "29.05"})
    EXPECT_TRUE(zen4().event(item).speculative) << item;
  for (const std::string_view item : {"loads", "r81d0"})
    EXPECT_FALSE(skylake().event(item).speculative) << item;
}

TEST(EventList, AHybridPrefixKeepsAnEventToItsCores) {
  EXPECT_EQ(name_of(alder_lake(0x2000'0001).event("cpu_atom/event=0xc4,umask=0x7e/").meaning),
            "conditional-branches");
  EXPECT_HOLDS(alder_lake(0x4000'0001).why_not("cpu_atom/event=0xc4,umask=0x7e/"), "E-cores");
}

TEST(EventList, LabelsAreTheUsersSpelling) {
  EXPECT_EQ(event_label("Papi_Tot_Ins:u").view(), "Papi_Tot_Ins:u");
  EXPECT_EQ(event_label("A.B:k{skl=0x1}  - C{*=C4.40}").view(), "A.B:k  - C");
  EXPECT_EQ(event_label("cpu/event=0xc4,name=mine/").view(), "mine");
}

TEST(EventList, EachMistakeNamesItsCause) {
  for (const auto& [list, cause] :
       std::map<std::string, const char*>{{" , ", "empty"},
                                          {"rff-r00", "its lower code"},
                                          {"r0000-r1000", "at most 4,096"},
                                          {"r0-rffffffffffffffff", "at most 4,096"},
                                          {"all - cycles", "no pattern"},
                                          {"cycles - r00-r01", "no pattern"},
                                          {"cpu/BR_*/", "one name or code"},
                                          {"cycles branches", "put commas"},
                                          {"cycles:G", "the modifier 'G'"},
                                          {"cycles:h", "the modifier 'h'"},
                                          {"cycles - ", "exactly two"},
                                          {"cycles - loads - stores", "exactly two"},
                                          {"cpu/event=0xc4", "closing /"},
                                          {"cpu/event=c4/", "after 0x"},
                                          {"cpu/umask=1/", "one event"},
                                          {"cpu/event=1,event=2/", "twice"},
                                          {"cpu/event=0xb7,period=1/", "'period' is not supported"},
                                          {"cpu/event=1,cmask=256/", "0 to 0xff"},
                                          {"cpu/cycles,cmask=1/", "portable name"},
                                          {"msr/aperf", "closing /"},
                                          {"X:u=0", "no ring"},
                                          {"cycles + loads - stores", "exactly two"},
                                          {"C4.11.Alone", "'Alone'"},
                                          {"B7.01.MSR_RSP0=1.MSR_PF=1", "one second register"},
                                          {"C4.11.INV=0", "'INV=0'"},

                                          {"{cycles,branches}", "{groups}"},
                                          {"X{skl=zz}", "TABLE=CODE"},
                                          {"X{skl=1", "braces"},

                                          {"cycles \xE2\x80\x93 loads", "'cycles ??? loads'"},
                                          {std::string(201, 'X') + "{skl=1}", "200 bytes"}}) {
    EXPECT_HOLDS(check_event_list(list).reason(), cause);
  }
}

TEST(Unsupported, NamesTheCpuARelativeAndTheNearestEvent) {
  EXPECT_EQ(k7().why_not("PAPI_BR_CN"),
            "the K7 has no conditional-branch event; the Zen 1 added one; the nearest event that it has is "
            "branches");
  EXPECT_EQ(core2().why_not("far-branches"),
            "the Core 2 has no far-branch event; the Sandy Bridge added one");
  EXPECT_HOLDS(skylake().why_not("l1d-prefetches"), "the Golden Cove added one");
  EXPECT_HOLDS(arrow_lake(0x4000'0003).why_not("l1d-prefetches"), "the Redwood Cove had one");
  EXPECT_HOLDS(k7().why_not("loads"), "the Bulldozer (15h) added one");
  EXPECT_HOLDS(pentium4().why_not("far-branches"), "the Sandy Bridge has one");
  EXPECT_HOLDS(phenom().why_not("branches - conditional-branches"), "the Zen 1 added one");
}

TEST(Unsupported, OffersNoEventThatCountsOtherWork) {
  for (const char* name :
       {"smis", "loads", "stores", "PAPI_FP_INS", "cache-misses", "stalled-cycles-backend", "node-loads"})
    EXPECT_EQ(std::string{k7().why_not(name)}.find("nearest"), std::string::npos) << name;
  EXPECT_EQ(std::string{pentium4().why_not("interrupts")}.find("nearest"), std::string::npos);
}

TEST(Unsupported, AGapInOurKnowledgeIsNotBlamedOnTheCpu) {
  EXPECT_HOLDS(skylake().why_not("stalled-cycles-frontend"), "barecount knows no");
}

TEST(Caveat, MarksNearRelativesHoweverTheyAreSpelled) {
  EXPECT_HOLDS(zen4().event("loads").caveat, "dispatched");
  EXPECT_HOLDS(core2().event("r8b").caveat, "speculative");
  EXPECT_EQ(skylake().event("loads").caveat, "");
}

}  // namespace
}  // namespace barecount
