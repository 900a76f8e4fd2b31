// For any plan on any machine, each count is its script's truth or is refused.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "tests/engine/session.h"
#include "tests/properties/seeded.h"

namespace barecount::testing {
namespace {

// The calibration scripts state the first five, and not the others.
const Words kEvents{"instructions", "branches", "conditional-branches", "loads", "stores", "r1234",
                    "r2234",        "r3234"};

struct RegionTruth {
  Work work;
  int64_t int80_calls = 0, syscall_calls = 0;
};

struct ProgramTruth {
  enum Kind : uint8_t { Whole, Regions, Snippet } kind;
  std::vector<RegionTruth> regions;
};

struct PlanLine {
  std::string program, events;
  int64_t samples, interrupts, faults, vmexits;

  std::string text(size_t number) const {
    return fmt::format("events {}\nsamples {}\nwith interrupts={} faults={} vmexits={}\nrun {} as {}\n",
                       events, samples, interrupts, faults, vmexits, program, number);
  }
};

// With no markers if it has no name.
void carry_out(Execution& run, const std::string& name, const RegionTruth& region, int turns) {
  if (!name.empty()) run.begin(name);
  for (int turn = 0; turn < turns; ++turn) {
    run.work(region.work);
    for (int64_t call = 0; call < region.int80_calls; ++call) run.call(Width::Bits32);
    for (int64_t call = 0; call < region.syscall_calls; ++call) run.call(Width::Bits64);
  }
  if (!name.empty()) run.end();
}

Script script_for(const ProgramTruth& truth) {
  Script script{[truth](Execution& run) {
    if (truth.kind == ProgramTruth::Snippet) {
      carry_out(run, "once", truth.regions[0], 1);
      carry_out(run, "twice", truth.regions[0], 2);
      return;
    }
    for (size_t index = 0; index < truth.regions.size(); ++index)
      carry_out(run, truth.kind == ProgramTruth::Whole ? "" : std::to_string(index), truth.regions[index], 1);
  }};
  if (truth.kind == ProgramTruth::Snippet) script.copies = 1;
  return script;
}

class RandomCase {
 public:
  explicit RandomCase(bool is_linux)
      : random_(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<uint64_t>()))) {
    machine.cpu = Words{"skylake", "core2", "phenom", "zen3"}[up_to(3)];
    if (is_linux) machine.policy = kLinuxPolicy;
    if (is_linux) machine.most_counters = 1 + up_to(5);
    if (!is_linux) machine.cost_for_each_counter_number = up_to(1);
    if (!is_linux) machine.dead_counters = up_to(2);
    for (Work& cost : machine.costs.values) cost = any_work(3);
    for (Work& effect : machine.effects.values) effect = any_work(2);
    machine.effects[Cause::Smis] = any_work(5000);
    for (const char* name : {"a", "b", "c"}) {
      ProgramTruth& truth = programs_[name] = {static_cast<ProgramTruth::Kind>(up_to(2)), {}};
      truth.regions.resize(truth.kind == ProgramTruth::Regions ? 1 + up_to(2) : 1);
      for (RegionTruth& region : truth.regions) region = {any_work(up_to(1) * 1'000'000), up_to(3), up_to(3)};
      machine.programs[name] = script_for(truth);
    }
    for (int64_t left = 1 + up_to(3); left > 0; --left)
      lines.push_back({Words{"a", "b", "c"}[up_to(2)], any_events(), 1 + up_to(2), up_to(1) * 30,
                       up_to(1) * 7, is_linux ? 0 : up_to(1) * 100});
  }

  // SMIs and NMIs strike any run. Strays strike the calibration: in a sample nothing can tell them from work.
  void add_troubles() {
    machine.trouble = [this](const std::string& name) {
      const bool can_stray = !programs_.contains(name) && name != "exits";
      return Trouble{up_to(9) == 0, up_to(19) == 0, can_stray && up_to(11) == 0 ? 1 + up_to(1000) : 0};
    };
  }

  std::string plan() const {
    std::string text;
    for (size_t number = 0; number < lines.size(); ++number) text += lines[number].text(number);
    return text;
  }

  int64_t truth(const Record& count) const {
    const std::string event = count.text("event");
    const size_t minus = event.find(" - ");
    return truth(count, event.substr(0, minus)) -
           (minus == std::string::npos ? 0 : truth(count, event.substr(minus + 3)));
  }

  ScriptedMachine machine;
  std::vector<PlanLine> lines;

 private:
  int64_t up_to(int64_t most) { return static_cast<int64_t>(random_() % static_cast<uint64_t>(most + 1)); }

  Work any_work(int64_t most) {
    Work work;
    for (const std::string& event : kEvents) work[event] = up_to(1) * up_to(most);
    return work;
  }

  // At times so many that the engine forgets its calibrations.
  std::string any_events() {
    std::set<std::string> items{kEvents[up_to(3)] + " - " + kEvents[4 + up_to(3)]};
    for (int64_t left = up_to(6); left > 0; --left) items.insert(kEvents[up_to(7)]);
    for (int64_t umask = up_to(19) == 0 ? 80 + up_to(20) : 0; umask > 0; --umask)
      items.insert(fmt::format("r{:x}35", umask));
    return fmt::format("{}", fmt::join(items, ","));
  }

  int64_t truth(const Record& count, const std::string& event) const {
    const PlanLine& line = lines.at(std::stoul(count.text("benchmark")));
    const ProgramTruth& program = programs_.at(line.program);
    const std::string name = count.text("region");
    const size_t index = program.kind == ProgramTruth::Regions ? std::stoul(name) : 0;
    const RegionTruth& region = program.regions[index];
    const auto cost = [&](Transition transition) {
      return machine.policy.subtracts_entry_and_calls ? 0 : amount_of(machine.costs[transition], event);
    };
    const auto effect = [&](Cause cause) { return amount_of(machine.effects[cause], event); };
    const int64_t own = amount_of(region.work, event) + region.int80_calls * cost(Transition::Int80) +
                        region.syscall_calls * cost(Transition::Syscall);
    return own + (name == "whole" ? cost(Transition::Entry) : 0) + line.vmexits * effect(Cause::VmExits) +
           (index == 0 ? line.interrupts * effect(Cause::Interrupts) + line.faults * effect(Cause::Faults)
                       : 0);
  }

  std::mt19937_64 random_;
  std::map<std::string, ProgramTruth> programs_;
};

struct Tally {
  int exact = 0, bounded = 0, refused = 0;
};

// A cost that could not be subtracted must hold the surplus.
void check_troubled_case(bool is_linux, Tally& tally) {
  RandomCase given{is_linux};
  given.add_troubles();
  for (const Record& count : run_plan(given.machine, given.plan()).all("count")) {
    const std::vector<int64_t> range =
        count.has("cost_range") ? count.numbers("cost_range") : std::vector<int64_t>{0, 0};
    if (count.text("event").ends_with("-faults")) continue;
    ++(count.has("reason") ? tally.refused : count.has("cost_range") ? tally.bounded : tally.exact);
    RC_ASSERT(count.has("reason") == count.numbers("samples").empty());
    for (const int64_t sample : count.numbers("samples")) {
      const int64_t surplus = sample - given.truth(count);
      if (surplus < range[0] || surplus > range[1])
        RC_FAIL(fmt::format("{} is true, in\n{}\nof\n{}", given.truth(count), count.json(), given.plan()));
    }
  }
}

TEST(AnyPlan, GivesTheTruthOrRefuses) {
  for (const bool is_linux : {false, true}) {
    Tally tally;
    EXPECT_TRUE(holds(50, [&] { check_troubled_case(is_linux, tally); }));
    EXPECT_GT(tally.exact, 4 * tally.refused);
    EXPECT_GT(tally.exact, 200);
  }
}

TEST(AnyPlan, CountsEachLineAsItWouldAlone) {
  EXPECT_TRUE(holds(25, [] {
    const RandomCase given{false};
    Words together, alone;
    for (const Record& count : run_plan(given.machine, given.plan()).all("count"))
      together.push_back(count.json());
    for (size_t number = 0; number < given.lines.size(); ++number) {
      for (const Record& count : run_plan(given.machine, given.lines[number].text(number)).all("count"))
        alone.push_back(count.json());
    }
    RC_ASSERT(together == alone);
  }));
}

}  // namespace
}  // namespace barecount::testing
