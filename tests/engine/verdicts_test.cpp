// The image, `read` and `compare` give one verdict on any results, and it is the one that the script implies.
#include <fmt/core.h>

#include <random>
#include <regex>
#include <set>

#include "tests/engine/session.h"
#include "tests/properties/seeded.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

using Verdicts = std::map<std::string, std::string>;

// Zen counts its loads and stores speculatively.
const Words kJudgedEvents{"instructions", "conditional-branches", "loads", "stores"};

struct Drawn {
  ScriptedMachine machine;
  Verdicts truth;
};

Drawn draw_machine(std::mt19937& random) {
  const auto one_in = [&](unsigned choices) { return random() % choices == 0; };
  Drawn drawn{{.cpu = one_in(2) ? "zen3" : "skylake"}, {}};
  Work stated, done, noise;
  for (const std::string& event : kJudgedEvents) {
    const bool is_speculative = drawn.machine.cpu == "zen3" && (event == "loads" || event == "stores");
    const bool moves = one_in(3), is_offset = one_in(5), scatters = one_in(6);
    stated[event] = 5000;
    done[event] = 5000 + (is_offset ? 7 : 0);
    noise[event] = scatters ? 1 : 0;
    if (moves)
      drawn.machine.effects[one_in(2) ? Cause::Interrupts : Cause::Faults][event] =
          1 + static_cast<int64_t>(random() % 3);
    drawn.truth[event] = scatters         ? "not deterministic"
                         : is_speculative ? (moves ? "moved, and speculative" : "unmoved, but speculative")
                         : is_offset      ? (moves ? "not deterministic" : "repeatable, but offset")
                                          : (moves ? "exact after subtracting" : "exact");
  }
  const auto run = [=](Execution& program) {
    program.work(done);
    if (program.conditions.faults == 50U) program.work(noise);
  };
  drawn.machine.programs["p"] = {run, stated};
  return drawn;
}

Verdicts verdicts_in(const Results& results) {
  Verdicts found;
  for (const Record& finding : results.all("finding")) {
    if (finding.has("verdict")) found[finding.text("event")] = finding.text("verdict");
  }
  return found;
}

// As af98ba1 wrote them if `is_old`. After a gap the studies cannot run again, and the stored findings must
// do.
std::string file_of(const Results& results, const std::string& label, bool is_old, bool has_gap) {
  const std::string run = fmt::format(R"({{"run":"{}",)", label);
  std::string text =
      fmt::format(R"({}"type":"machine","format":1,"revision":{},"source":"hardware","label":"{}"}})", run,
                  is_old ? 2 : 3, label) +
      '\n';
  if (has_gap) text += run + "\"type\":\"gap\"}\n";
  for (const Record& record : results.records) {
    std::string json = record.json();
    if (is_old && record.type() == "finding") {
      static const std::regex kNewFields{R"x(,"(kind|verdict)":"[^"]*")x"};
      static const std::regex kRecommended{R"("recommended":false)"};
      const bool is_unmoved = record.has("perf");
      json = std::regex_replace(json, kNewFields, "");
      if (is_unmoved) json = std::regex_replace(json, kRecommended, R"("recommended":true)");
    }
    if (record.type() != "progress") text += run + json.substr(1) + '\n';
  }
  return text + run + "\"type\":\"end\",\"failed\":0}\n";
}

// The cell "exact events" of that machine, in the table of findings.
std::string exact_events_in(const std::string& report, const std::string& label) {
  std::smatch cell;
  const std::string table = report.substr(report.find("exact events"));
  return std::regex_search(table, cell, std::regex{"\n" + label + " +(\\S.*?)(  |\n)"}) ? cell.str(1) : table;
}

TEST(OneVerdict, OnTheImageInReadAndInCompare) {
  EXPECT_TRUE(holds(12, [] {
    std::mt19937 random{*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<unsigned>()))};
    const auto [machine, truth] = draw_machine(random);
    const Results measured = run_plan(
        machine,
        "samples 2\nevents instructions,conditional-branches,loads,stores\nrun p\n"
        "study interrupts\nwith interrupts=0,20,100\nrun p\nstudy faults\nwith faults=0,50,200\nrun p\n");
    RC_ASSERT(verdicts_in(measured) == truth);

    const TemporaryFolder folder;
    const bool is_old = random() % 2 == 0, has_gap = random() % 2 == 0;
    write_file(folder / "one", file_of(measured, "one", is_old, has_gap));
    write_file(folder / "two", file_of(measured, "two", !is_old, !has_gap));
    const Results read = results_of("read", {folder / "one"});
    RC_ASSERT(verdicts_in(read) == truth);
    std::string exact;
    for (const auto& [event, verdict] : truth) {
      RC_ASSERT(std::regex_search(read.output, std::regex{fmt::format("\n{} .*  {}(;|\n)", event, verdict)}));
      if (verdict == "exact") exact += (exact.empty() ? "" : ", ") + event;
    }
    RC_ASSERT((read.output.find("Recommended") == std::string::npos) == exact.empty());

    const std::string report = barecount({"compare", folder / "one", folder / "two"}).output;
    for (const char* label : {"one", "two"})
      RC_ASSERT(exact_events_in(report, label) == (exact.empty() ? "none of 4" : exact));
  }));
}

}  // namespace
}  // namespace barecount::testing
