#include "kernel/core/engine/survey.h"

#include "kernel/core/events/event_list.h"
#include "kernel/core/events/term.h"

namespace barecount {
namespace {

// No more than this comes from a program's entry and exit.
constexpr int64_t kFewEvents = 16;

bool is_unmoved(const ScreenedEvent& event) {
  const auto [per_interrupt, per_fault, is_irregular] = event.effects();
  return per_interrupt == 0 && per_fault == 0 && !is_irregular;
}

bool reads_a_stated_count(const ScreenedEvent& event, std::span<const StatedCount> stated) {
  return std::ranges::any_of(stated, [&](const StatedCount& each) {
    return each.count > kFewEvents && event.reading >= each.count - kFewEvents &&
           event.reading <= each.count + kFewEvents;
  });
}

// An event that counts little but disturbances, such as far branches, and as many for an interrupt as `moved`
// does. One that also cancels the faults is better.
const RepeatableEvent* find_subtrahend(const ScreenedEvent& moved, std::span<const RepeatableEvent> events) {
  const RepeatableEvent* best = nullptr;
  const auto [per_interrupt, per_fault, is_irregular] = moved.effects();
  if (is_unmoved(moved) || is_irregular || moved.event.minus_code) return nullptr;
  for (const RepeatableEvent& other : events) {
    if (other.found.reading > kFewEvents || !other.found.event.code || other.found.event.minus_code) continue;
    if (other.found.effects() == moved.effects()) return &other;
    if (!best && per_interrupt != 0 && std::get<0>(other.found.effects()) == per_interrupt) best = &other;
  }
  return best;
}

Result<std::string_view> difference_of(std::string_view plus, std::string_view minus, Arena& arena) {
  constexpr std::string_view kSign = " - ";
  const std::span<char> text = TRY(arena.take<char>(plus.size() + kSign.size() + minus.size()));
  std::ranges::copy(minus, std::ranges::copy(kSign, std::ranges::copy(plus, text.data()).out).out);
  return std::string_view{text.data(), text.size()};
}

}  // namespace

bool Survey::serves(const Settings& settings) {
  return settings.study == Study::Screening || settings.study == Study::Meaning || settings.counts_screened();
}

// A core that cannot count has said why.
Status Survey::measure(const Run& run, Texts lists) {
  if (core_.failure) return Done{};
  const Run& kept = *TRY(context_.arena.keep(run));
  if (run.settings.study == Study::Screening) return screen(kept, lists);
  if (!has_screened_)
    return fail("'events screened' and 'study meaning' need a run with 'study screening' before them");
  return run.settings.study == Study::Meaning ? take_readings(kept) : examine(kept);
}

Status Survey::screen(const Run& run, Texts lists) {
  if (std::exchange(has_screened_, true))
    return fail("a core has one screening: put all its events in one list");
  const CoreEvents& events = context_.description().pmu->events();
  bool wants_all = false;
  for (std::string_view list : lists) {
    while (!list.empty()) wants_all |= is_all(take_item(list));
  }
  const Texts items = TRY(expand_event_lists(lists, &events, context_.arena));
  Screening screening = TRY(screen_events(observer_, core_, run, items, wants_all && !events.has_table()));
  TRY(choose(screening, TRY(RawCounter(observer_, core_, run).stated_counts())));
  const std::span<ScreenedEvent> found = TRY(context_.arena.take<ScreenedEvent>(screening.events.size()));
  std::ranges::transform(screening.events, found.begin(), &RepeatableEvent::found);
  screening.record.repeatable = found;
  repeatable_ = screening.events;
  context_.results.add(screening.record);
  return Done{};
}

// Best first: events that read a known count, each moved one with its difference, and then the others. Of
// each kind, the unmoved come first.
Status Survey::choose(Screening& screening, std::span<const StatedCount> stated) {
  const auto rank = [&](const ScreenedEvent& event) {
    const int by_effects = is_unmoved(event) ? 0 : event.irregular ? 2 : 1;
    return by_effects + (reads_a_stated_count(event, stated) ? 0 : 3);
  };
  // The last rank is irregular, and counts nothing known.
  for (int wanted = 0; wanted < 5; ++wanted) {
    for (RepeatableEvent& event : screening.events) {
      if (rank(event.found) != wanted || !examined_.try_push_back(event.item)) continue;
      event.found.examined = true;
      if (is_unmoved(event.found) && !event.found.event.minus_code) unmoved_.push_back(event.item);
      if (examined_.full()) continue;
      if (const auto* const other = wanted == 1 ? find_subtrahend(event.found, screening.events) : nullptr)
        examined_.push_back(TRY(difference_of(event.item, other->item, context_.arena)));
    }
  }
  return Done{};
}

Status Survey::take_readings(const Run& run) {
  if (repeatable_.empty()) return Done{};
  const std::span<std::string_view> items = TRY(context_.arena.take<std::string_view>(repeatable_.size()));
  std::ranges::transform(repeatable_, items.begin(), &RepeatableEvent::item);
  TRY(observer_.checkpoint(run, items));
  const RawCounter counter{observer_, core_, run};
  const std::span<EventReading> readings = TRY(context_.arena.take<EventReading>(items.size()));
  size_t size = 0;
  const auto keep = [&](size_t index, const CountRecord& count) {
    if (const Figures* const figures = count.figures())
      readings[size++] = {repeatable_[index].found.event.label, counter.repeated_reading(*figures)};
  };
  TRY(counter.count(items, TRY(counter.undosed_conditions()), counter.samples_to_repeat(), keep));
  if (size != 0) {
    context_.results.add(ReadingsRecord{context_.description().core, run.label, TRY(counter.stated_counts()),
                                        readings.first(size)});
  }
  return Done{};
}

// A replayer arms its interrupt only on an event that nothing moves.
Status Survey::examine(const Run& run) {
  const Texts items = run.settings.study == Study::Overflow ? unmoved_ : examined_;
  if (items.empty()) return Done{};
  TRY(observer_.checkpoint(run, items));
  return run_variants(observer_.context_with(context_.results), core_, run, items);
}

}  // namespace barecount
