#include "kernel/core/pmu/schedule.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <algorithm>
#include <bit>

#include "host/events/expand.h"
#include "tests/pmu/fake_cpu.h"
#include "tests/support/expect.h"

namespace barecount {
namespace {

using Events = std::vector<ResolvedEvent>;
using Placements = std::vector<std::optional<Placement>>;

// The rules, stated apart from the scheduler: no footprints, and nothing from the driver but each event's
// mask.
enum class Rules { Plain, Zen, NetBurst };

struct Problem {
  Rules rules;
  CounterMask usable;
  Events events;
};

// What an event takes up on a counter: counters by number, ESCRs by address, and kinds of tag.
std::optional<std::vector<unsigned>> resources(const Problem& problem, const CounterEvent& event,
                                               unsigned counter) {
  if (((event.counters & problem.usable) >> counter & 1) == 0) return std::nullopt;
  std::vector<unsigned> taken{counter};
  if (problem.rules == Rules::Zen && event.meaning == Portable::Flops) {
    if (counter % 2 != 0 || (problem.usable >> (counter + 1) & 1) == 0) return std::nullopt;
    taken.push_back(counter + 1);
  }
  if (problem.rules == Rules::NetBurst) {
    constexpr unsigned kFrontEndTag = 100, kExecutionTag = 101;
    const unsigned half = counter == 16 ? 0 : counter == 17 ? 1 : counter / 2 % 2;
    taken.push_back((event.code & 0xFFF) + half);
    if (event.meaning == Portable::Loads || event.meaning == Portable::Stores)
      taken.insert(taken.end(), {16 + half, kFrontEndTag});
    if (event.meaning == Portable::FpInstructions) taken.insert(taken.end(), {8 + 2 * half, kExecutionTag});
  }
  return taken;
}

bool take(const Problem& problem, const CounterEvent& event, unsigned counter, std::vector<unsigned>& pass) {
  const auto wanted = resources(problem, event, counter);
  if (!wanted || std::ranges::find_first_of(pass, *wanted) != pass.end()) return false;
  pass.insert(pass.end(), wanted->begin(), wanted->end());
  return true;
}

bool fit_in_one_pass(const Problem& problem, std::span<const CounterEvent> events,
                     const std::vector<unsigned>& taken = {}) {
  if (events.empty()) return true;
  for (unsigned counter = 0; counter < 64; ++counter) {
    if ((events[0].counters >> counter & 1) == 0) continue;
    std::vector<unsigned> pass = taken;
    if (take(problem, events[0], counter, pass) && fit_in_one_pass(problem, events.subspan(1), pass))
      return true;
  }
  return false;
}

bool subset_fits(const Problem& problem, size_t subset) {
  std::vector<CounterEvent> parts;
  for (size_t item = 0; subset >> item != 0; ++item) {
    if ((subset >> item & 1) == 0) continue;
    parts.push_back(problem.events[item].plus);
    if (const auto& minus = problem.events[item].minus) parts.push_back(*minus);
  }
  return parts.size() <= static_cast<size_t>(std::popcount(problem.usable)) &&
         fit_in_one_pass(problem, parts);
}

// Tries every partition of the events that fit at all.
unsigned fewest_passes(Problem problem) {
  std::erase_if(problem.events, [&](const ResolvedEvent& event) {
    return !subset_fits({problem.rules, problem.usable, {event}}, 1);
  });
  std::vector<unsigned> passes(size_t{1} << problem.events.size(), 0);
  for (size_t set = 1; set < passes.size(); ++set) {
    passes[set] = subset_fits(problem, set) ? 1 : 99;
    for (size_t part = (set - 1) & set; part != 0; part = (part - 1) & set)
      passes[set] = std::min(passes[set], passes[part] + passes[set ^ part]);
  }
  return passes.back();
}

unsigned checked_schedule(const Pmu& pmu, const Problem& problem) {
  Placements placements(problem.events.size());
  std::vector<std::vector<unsigned>> passes(schedule(pmu, problem.usable, problem.events, placements));
  for (size_t item = 0; item < placements.size(); ++item) {
    const ResolvedEvent& event = problem.events[item];
    const auto& placement = placements[item];
    RC_ASSERT(placement.has_value() == subset_fits({problem.rules, problem.usable, {event}}, 1));
    if (!placement) continue;
    RC_ASSERT(take(problem, event.plus, placement->counter, passes.at(placement->pass)));
    if (event.minus)
      RC_ASSERT(take(problem, *event.minus, placement->minus_counter, passes.at(placement->pass)));
  }
  for (const auto& pass : passes) RC_ASSERT(!pass.empty());
  return static_cast<unsigned>(passes.size());
}

unsigned below(size_t end) { return *rc::gen::resize(100, rc::gen::inRange(0U, static_cast<unsigned>(end))); }

Problem any_problem(FakeCpu& cpu, Rules rules, unsigned most_events) {
  const CounterMask all = cpu.pmu().description().counters;
  std::vector<CounterEvent> known;
  for (const PortableName& name : portable_names().first(17)) {
    if (cpu.why_not(name.name).empty() && (rules != Rules::NetBurst || name.name != "flops"))
      known.push_back(cpu.event(name.name));
  }
  const bool odd_masks = rules == Rules::Plain && below(2) == 0;
  uint64_t serial = 0;
  const auto any_event = [&] {
    CounterEvent event = known[below(known.size())];
    event.code ^= ++serial << 44;  // So that no two can share a counter.
    if (odd_masks) event.counters = below(64) & all;
    return event;
  };
  Problem problem{rules, all & ~(below(2) == 0 ? 0 : CounterMask{1} << below(18)), {}};
  for (unsigned count = below(most_events + 1); count > 0; --count) {
    problem.events.push_back({any_event(), below(4) == 0 ? std::optional{any_event()} : std::nullopt});
  }
  return problem;
}

void for_all_problems(int cases, unsigned most_events,
                      const std::function<void(const Pmu&, const Problem&)>& property) {
  const std::pair<FakeCpu (*)(), Rules> cpus[] = {
      {pentium3, Rules::Plain},  {core2, Rules::Plain}, {nehalem, Rules::Plain},    {k8, Rules::Plain},
      {bulldozer, Rules::Plain}, {zen2, Rules::Zen},    {pentium4, Rules::NetBurst}};
  rc::detail::TestParams params;
  params.seed = 2010;
  params.maxSuccess = cases;
  rc::detail::TestListenerAdapter quiet;
  const rc::detail::TestResult result = rc::detail::checkTestable(
      [&] {
        const auto& [make, rules] = cpus[below(std::size(cpus))];
        FakeCpu cpu = make();
        property(cpu.pmu(), any_problem(cpu, rules, most_events));
      },
      rc::detail::TestMetadata{}, params, quiet);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

TEST(Schedule, BreaksNoConstraintAndDropsNoEvent) {
  for_all_problems(testing::is_full_run() ? 200 : 60, kMaxScheduledTogether,
                   [](const Pmu& pmu, const Problem& problem) { checked_schedule(pmu, problem); });
}

TEST(Schedule, TakesAsFewPassesAsBruteForce) {
  for_all_problems(500, 7, [](const Pmu& pmu, const Problem& problem) {
    RC_ASSERT(checked_schedule(pmu, problem) == fewest_passes(problem));
  });
}

unsigned passes_for(FakeCpu cpu, std::string_view list, unsigned repeats = 1) {
  Events events;
  for (const auto items = split_event_lists({std::string{list}}); repeats > 0; --repeats) {
    for (const std::string_view item : items) {
      events.push_back(cpu.pmu().resolve(item).value());
      events.back().plus.code ^= uint64_t{repeats - 1} << 44;
    }
  }
  Placements placements(events.size());
  return schedule(cpu.pmu(), cpu.pmu().description().counters, events, placements);
}

TEST(Schedule, UsesFixedCountersToSavePasses) {
  constexpr std::string_view kSix = "instructions,cycles,branches,conditional-branches,loads,stores";
  EXPECT_EQ(passes_for(skylake(), kSix), 1);
  EXPECT_EQ(passes_for(core2(), kSix), 2);
  EXPECT_EQ(passes_for(pentium4(), kSix), 2);
}

TEST(Schedule, CountsAnEventOnceHoweverOftenItIsAskedFor) {
  FakeCpu cpu = core2();
  Events events;
  for (const char* item : {"stores", "loads - stores", "PAPI_LD_INS", "r01c0 - r02c0"})
    events.push_back(cpu.pmu().resolve(item).value());
  Placements placements(events.size());
  EXPECT_EQ(schedule(cpu.pmu(), 0b11, events, placements), 1);
  const auto at = [&](size_t item) { return placements[item].value_or(Placement{9, 9, 9}); };
  EXPECT_EQ(at(1).counter + at(1).minus_counter, 1);
  EXPECT_EQ(at(0).counter, at(1).minus_counter);
  EXPECT_EQ(at(2).counter, at(1).counter);
  EXPECT_EQ(std::pair(at(3).counter, at(3).minus_counter), std::pair(at(1).counter, at(1).minus_counter));
  EXPECT_EQ(passes_for(core2(), "loads,loads:k,loads:uk"), 2);
}

TEST(Schedule, PacksLongListsFull) {
  EXPECT_EQ(passes_for(ice_lake(), "branches,loads", 128), 256 / 8);
  EXPECT_EQ(passes_for(skylake(), "branches - far-branches", 256), 256 / 2);
  EXPECT_EQ(passes_for(zen2(), "flops,branches", 128), 128 * 3 / 6);
}

}  // namespace
}  // namespace barecount
