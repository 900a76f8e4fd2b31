// With P passes, each counter takes P events. Events that need one counter and nothing else then form a
// matching problem, which is solved exactly. The others (differences, merged pairs, NetBurst's) are placed
// first by a backtracking search, which the same matching prunes. A binary search finds the least P.
#include "kernel/core/pmu/schedule.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "kernel/core/cpu/bits.h"

namespace barecount {
namespace {

// Placements tried for one P before it is given up as too few. It bounds the time for a long list.
constexpr unsigned kSearchSteps = 5000;

// Fixed counters come first: they count interrupts more exactly on some cores.
constexpr unsigned nth_counter(unsigned rank) { return (rank + kFirstFixedCounter) % 64; }

// An event, or one side of a difference.
struct EventPart {
  const CounterEvent* event = nullptr;
  CounterMask counters = 0;
  CounterMask untried = 0;  // By the search, in this pass.
  uint16_t item = 0, pass = 0;
  uint16_t opened = 0;  // The passes in use once it is placed.
  uint8_t counter = 0;
  uint8_t choices = 0;  // Of its item's more constrained part.
  bool is_minus = false;
  bool searched = false;
};

// An event that is asked for twice is counted once.
struct Sharing {
  uint16_t item;
  bool is_minus;
};

class Scheduler {
 public:
  Scheduler(const Pmu& pmu, CounterMask usable) : pmu_(pmu), usable_(usable) {
    for (unsigned rank = 0; rank < 64; ++rank) {
      if (has_bit(usable, nth_counter(rank))) counters_.push_back(static_cast<uint8_t>(nth_counter(rank)));
    }
  }

  std::optional<Sharing> find_equal(const ResolvedEvent& event) const {
    for (size_t index = 0; index < parts_.size(); ++index) {
      const EventPart& part = parts_[index];
      const bool has_minus = index + 1 < parts_.size() && parts_[index + 1].is_minus;
      if (*part.event != event.plus ||
          (event.minus && (!has_minus || *parts_[index + 1].event != *event.minus)))
        continue;
      return Sharing{part.item, part.is_minus};
    }
    return std::nullopt;
  }

  void add(const ResolvedEvent& event, size_t item) {
    EventPart plus = part_for(event.plus, item);
    if (!event.minus) {
      if (plus.counters != 0) parts_.push_back(plus);
      return;
    }
    EventPart minus = part_for(*event.minus, item);
    if (!fit_together(plus, minus)) return;
    plus.searched = minus.searched = minus.is_minus = true;
    plus.choices = minus.choices = std::min(plus.choices, minus.choices);
    parts_.push_back(plus);
    parts_.push_back(minus);
  }

  unsigned solve(std::span<std::optional<Placement>> placements) {
    std::ranges::sort(parts_, {}, [](const EventPart& part) {
      return std::tuple{!part.searched, part.choices, part.item, part.is_minus};
    });
    find_twins();
    // A pass for each item always works, and needs no backtracking.
    auto enough = static_cast<unsigned>(std::ranges::count(parts_, false, &EventPart::is_minus));
    for (unsigned too_few = 0; too_few + 1 < enough;) {
      const unsigned middle = (too_few + enough) / 2;
      (try_passes(middle, kSearchSteps) ? enough : too_few) = middle;
    }
    if (!try_passes(enough, UINT32_MAX)) return 0;

    unsigned used = 0;
    for (EventPart& part : parts_) {
      if (!part.searched) take_first_free_pass(part);
      used = std::max(used, part.pass + 1U);
      if (!part.is_minus) placements[part.item] = Placement{part.pass, part.counter, 0};
      if (auto& placement = placements[part.item]; placement && part.is_minus)
        placement->minus_counter = part.counter;
    }
    return used;
  }

 private:
  EventPart part_for(const CounterEvent& event, size_t item) const {
    EventPart part{.event = &event, .item = static_cast<uint16_t>(item)};
    for (const unsigned counter : counters_) {
      if (!has_bit(event.counters, counter)) continue;
      const Footprint needed = pmu_.footprint(event, counter);
      if ((needed.counters & ~usable_) != 0) continue;
      part.counters |= bit(counter);
      part.searched |= needed != Footprint{.counters = bit(counter)};
      ++part.choices;
    }
    return part;
  }

  bool fit_together(const EventPart& plus, const EventPart& minus) const {
    for (const unsigned first : counters_) {
      for (const unsigned second : counters_) {
        if (!has_bit(plus.counters, first) || !has_bit(minus.counters, second)) continue;
        if (!pmu_.footprint(*plus.event, first).overlaps(pmu_.footprint(*minus.event, second))) return true;
      }
    }
    return false;
  }

  // Two counters are twins if no event can tell them apart. The search tries one of them in each pass.
  bool are_twins(unsigned first, unsigned second) const {
    const CounterMask both = bit(first) | bit(second);
    return std::all_of(parts_.begin(), parts_.end(), [&](const EventPart& part) {
      if (has_bit(part.counters, first) != has_bit(part.counters, second)) return false;
      if (!part.searched) return true;
      const auto extras = [&](unsigned counter) {
        Footprint needed = pmu_.footprint(*part.event, counter);
        needed.counters &= ~bit(counter);
        return needed;
      };
      for (const unsigned counter : counters_) {
        if (has_bit(part.counters, counter) && extras(counter).overlaps({.counters = both})) return false;
      }
      return !has_bit(part.counters, first) || extras(first) == extras(second);
    });
  }

  void find_twins() {
    for (const unsigned first : counters_) {
      for (const unsigned second : counters_) {
        if (first >= second || !are_twins(first, second)) continue;
        twins_[first] |= bit(second);
        twins_[second] |= bit(first);
      }
    }
  }

  bool try_passes(unsigned passes, uint32_t steps) {
    passes_ = passes;
    steps_left_ = steps;
    taken_.fill({});
    if (!rest_matches(0, 0)) return false;
    size_t index = 0;
    for (bool fresh = true; index < parts_.size() && parts_[index].searched;) {
      fresh = place_next(index, fresh);
      if (!fresh && (index == 0 || steps_left_ == 0)) return false;
      index = fresh ? index + 1 : index - 1;
    }
    return true;
  }

  // Moves a part to its first place, or else to its next, that leaves room for the parts after it.
  bool place_next(size_t index, bool fresh) {
    EventPart& part = parts_[index];
    const unsigned opened = index == 0 ? 0 : parts_[index - 1].opened;
    if (fresh) {
      part.pass = part.is_minus ? parts_[index - 1].pass : 0;
      part.untried = part.counters;
    } else {
      taken_[part.pass].remove(pmu_.footprint(*part.event, part.counter));
    }
    // Empty passes are all alike, so one of them is enough to try.
    const unsigned end = part.is_minus ? part.pass + 1U : std::min(opened + 1, passes_);
    for (; part.pass < end; ++part.pass, part.untried = part.counters) {
      for (const uint8_t counter : counters_) {
        if (!has_bit(part.untried, counter)) continue;
        const Footprint needed = pmu_.footprint(*part.event, counter);
        if (needed.overlaps(taken_[part.pass])) continue;
        if (steps_left_ == 0) return false;
        part.untried &= ~(bit(counter) | twins_[counter]);
        part.counter = counter;
        part.opened = static_cast<uint16_t>(std::max(opened, part.pass + 1U));
        taken_[part.pass].add(needed);
        if (partner_fits(index)) {
          --steps_left_;
          if (rest_matches(index + 1, part.opened)) return true;
        }
        taken_[part.pass].remove(needed);
      }
    }
    return false;
  }

  // Spares a step for each pass that has room for only half of a difference.
  bool partner_fits(size_t index) const {
    if (index + 1 == parts_.size() || !parts_[index + 1].is_minus) return true;
    const EventPart& minus = parts_[index + 1];
    return std::any_of(counters_.begin(), counters_.end(), [&](unsigned counter) {
      return has_bit(minus.counters, counter) &&
             !pmu_.footprint(*minus.event, counter).overlaps(taken_[parts_[index].pass]);
    });
  }

  bool is_free(unsigned pass, unsigned counter) const {
    return !taken_[pass].overlaps({.counters = bit(counter)});
  }

  // Gives a counter to each part from `first` on, as if each needed nothing more.
  bool rest_matches(size_t first, unsigned opened) {
    for (const unsigned counter : counters_) {
      room_[counter] = passes_ - opened;
      for (unsigned pass = 0; pass < opened; ++pass) room_[counter] += is_free(pass, counter) ? 1 : 0;
    }
    for (EventPart* part = parts_.begin() + first; part != parts_.end(); ++part) {
      if (CounterMask visited = 0; !augment(*part, {parts_.begin() + first, part}, visited)) return false;
    }
    return true;
  }

  // Bipartite matching: finds room for `part`, by moving others if need be. Each level visits a new counter.
  bool augment(EventPart& part, std::span<EventPart> matched, CounterMask& visited) {
    const CounterMask open = part.counters & ~visited;
    visited |= open;
    for (const uint8_t counter : counters_) {
      if (!has_bit(open, counter) || room_[counter] == 0) continue;
      --room_[counter];
      part.counter = counter;
      return true;
    }
    for (EventPart& other : matched) {
      const uint8_t counter = other.counter;
      if (!has_bit(open, counter) || (other.counters & ~visited) == 0 || !augment(other, matched, visited))
        continue;
      part.counter = counter;
      return true;
    }
    return false;
  }

  void take_first_free_pass(EventPart& part) {
    part.pass = 0;
    while (!is_free(part.pass, part.counter)) ++part.pass;
    taken_[part.pass].counters |= bit(part.counter);
  }

  const Pmu& pmu_;
  CounterMask usable_;
  FixedVector<uint8_t, 64> counters_;  // The usable ones, best first.
  FixedVector<EventPart, 2 * kMaxScheduledTogether> parts_;
  std::array<CounterMask, 64> twins_{};
  std::array<Footprint, kMaxScheduledTogether> taken_{};  // In each pass.
  std::array<unsigned, 64> room_{};  // For more events on each counter, during a matching.
  unsigned passes_ = 0;
  uint32_t steps_left_ = 0;
};

}  // namespace

unsigned schedule(const Pmu& pmu, CounterMask usable, std::span<const ResolvedEvent> events,
                  std::span<std::optional<Placement>> placements) {
  std::fill(placements.begin(), placements.end(), std::nullopt);
  events = events.first(std::min(events.size(), kMaxScheduledTogether));
  Scheduler scheduler{pmu, usable};
  std::array<std::optional<Sharing>, kMaxScheduledTogether> shared{};
  // Differences go first, since a single event can read either of their counters.
  for (const bool differences : {true, false}) {
    for (size_t item = 0; item < events.size(); ++item) {
      if (events[item].minus.has_value() != differences) continue;
      shared[item] = scheduler.find_equal(events[item]);
      if (!shared[item]) scheduler.add(events[item], item);
    }
  }
  const unsigned passes = scheduler.solve(placements);
  for (size_t item = 0; item < events.size(); ++item) {
    const std::optional<Sharing> sharing = shared[item];
    if (!sharing) continue;
    std::optional<Placement>& placement = placements[item] = placements[sharing->item];
    if (placement && sharing->is_minus) placement->counter = placement->minus_counter;
  }
  return passes;
}

}  // namespace barecount
