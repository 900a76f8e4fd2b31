// Event lists, from -e through a plan's line to a code on each make of PMU.
#include <algorithm>

#include "host/events/expand.h"
#include "host/system/heap_arena.h"
#include "kernel/core/events/event_list.h"
#include "kernel/core/events/term.h"
#include "kernel/core/plan/plan.h"
#include "tests/fuzz/target.h"
#include "tests/pmu/fake_cpu.h"

namespace barecount::fuzz::events_target {
namespace {

void check_codes(std::string_view item) {
  static std::array cpus{pentium3(), pentium4(), core2(), ice_lake(), k7(), bulldozer(), zen4()};
  for (FakeCpu& cpu : cpus) {
    const Result<ResolvedEvent> event = cpu.pmu().resolve(item);
    REQUIRE(event.ok() || !event.reason().empty());
    if (!event.ok()) continue;
    for (const CounterEvent& side : {event.value().plus, event.value().minus.value_or(event.value().plus)}) {
      REQUIRE(side.counters != 0 && (side.counters & ~cpu.pmu().description().counters) == 0);
    }
  }
}

// What the command accepts must reach the kernel as it was written.
void check_line(const std::string& line) {
  REQUIRE(expand_events({line}) == line);
  const std::string plan = "events " + line + "\nrun loop\n";
  const std::optional<Step> step = PlanReader{plan}.next();
  REQUIRE(step && step->run.ok() && step->run.value().settings.events == line);
}

// Looking a name up in libpfm4 takes a thousand times longer than all else, so it is a target of its own.
bool has_native_name(std::string_view list) {
  const auto is_native = [](std::string_view text) {
    const Result<Term> term = parse_term(text);
    return term.ok() && term.value().kind == Term::Kind::Native && term.value().native_codes.empty();
  };
  while (!list.empty()) {
    const Result<ItemText> item = split_difference(take_item(list));
    if (item.ok() && (is_native(item.value().plus) || is_native(item.value().minus.value_or("cycles"))))
      return true;
  }
  return false;
}

bool check_with_native_names(std::string_view input) {
  // @ would open a file of the fuzzer's choosing, and no argument of a command holds a NUL.
  if (input.find('@') != input.npos || input.find('\0') != input.npos) return false;
  std::string line;
  if (!is_accepted([&] { line = expand_events({std::string{input}}); })) return false;
  check_line(line);
  return true;
}

bool check(std::string_view input) {
  if (check_event_list(input).ok()) {
    static FakeCpu cpu = core2();
    HeapArena arena;
    const auto items = expand_event_lists({&input, 1}, &cpu.pmu().events(), arena);
    REQUIRE(items.ok() ? !items.value().empty() && items.value().size() <= kMaxEvents
                       : !items.reason().empty());
    if (!items.ok()) return false;
    for (const std::string_view item : items.value().first(std::min<size_t>(items.value().size(), 16))) {
      REQUIRE(!event_label(item).empty());
      check_codes(item);
    }
    if (input.find('@') != input.npos) return true;  // A second register's value. The command is not asked.
  }
  return !has_native_name(input) && check_with_native_names(input);
}

Inputs native_seeds() {
  return {"skl::UOPS_ISSUED:ANY:c=1:i", "BR_INST_RETIRED.NEAR_CALL:k - RETIRED_FAR_CONTROL_TRANSFERS",
          "instructions,  cycles , INST_RETIRED.ANY     "};
}

Inputs seeds() {
  return {"instructions,PAPI_BR_CN, cycles:uk",
          "branches - far-branches",
          "r01c4:k,r1000007c0,r04000600000383b8",
          "cpu/event=0xc4,umask=0x11,cmask=1,edge,inv,name=mine/u",
          "cpu_atom/config=0xc0/",
          "C4.11.CMSK=1.EDG.INV.AnyT.CTR=1",
          "BR_INST_RETIRED.COND{icl+icx+spr=0x11c4;ivb+hsw+skl=msr}",
          "NAME{*=C4.11}",
          "LLC-loads,page-faults",
          "all:k,r00-r0f",
          "BR_*,l1d-??ad*",
          "{instructions,cpu_core/branches:u/}:upp",
          "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/",
          "X{icl=0x1b7@0x10001}"};
}

const Registration kTarget{__FILE__, {check, seeds}},
    kNativeTarget{"native_names", {check_with_native_names, native_seeds, 25}};

}  // namespace
}  // namespace barecount::fuzz::events_target
