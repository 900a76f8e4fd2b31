// nanoBench's event files. Each line becomes exactly one item of a plan's list, whatever the line ends.
#include "host/events/nanobench.h"

#include "kernel/core/events/term.h"
#include "kernel/core/plan/plan.h"
#include "tests/fuzz/target.h"

namespace barecount::fuzz::nanobench_target {
namespace {

bool check(std::string_view input) {
  std::vector<std::string> items;
  if (!is_accepted([&] { items = read_nanobench_file(file_with(input)); })) return false;
  for (const std::string& item : items) {
    const std::string plan = "events " + item + "\nrun loop\n";
    const std::optional<Step> step = PlanReader{plan}.next();
    REQUIRE(step && step->run.ok());
    std::string_view list = step->run.value().settings.events;
    REQUIRE(take_item(list) == item && list.empty());
  }
  REQUIRE(read_nanobench_file(file_with(with_crlf(input))) == items);
  return true;
}

Inputs seeds() {
  return {"# Skylake\nC4.11 BR_INST_RETIRED.COND\n\n0E.01.CMSK=1.INV\tUOPS_ISSUED.STALL_CYCLES # why\n",
          "\xEF\xBB\xBF"
          "3C.00.AnyT.EDG\r\nC0.01.CTR=1 PREC_DIST\r\n1C7.00 WIDE",
          "B7.01.MSR_RSP0=0x10002.TakenAlone OCR.X\n00.06.CTR=37 FIXED\n"};
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::nanobench_target
