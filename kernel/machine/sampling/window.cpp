#include "kernel/machine/sampling/window.h"

namespace barecount {
namespace {

constexpr std::string_view kMixedMarkers =
    "it uses both fast regions and other markers: use one kind in a program";

}  // namespace

// The doses begin with the first region that is kept. A snippet's first region is subtracted, and gets none.
Status Window::start(Region& region) {
  const bool is_snippet = program_.notes.copies().has_value();
  const size_t first_dosed = is_snippet ? kTwiceRegion : 0;
  if (&region == &sample_.regions[first_dosed] && region.openings == 1) disturber_.start_doses();
  // The end of a pause opens a snippet's region again, and must find the caches as the snippet left them.
  if (!is_snippet || region.openings == 1) disturber_.before_window(!is_snippet);
  return meter_.start();
}

Status Window::stop(Region& region) {
  TRY(meter_.stop_and_add(region.readings));
  region.dose.causes[Cause::Smis] += meter_.smis();
  return Done{};
}

Status Window::start_marker(const SystemCall& call) {
  const MarkerKind kind = marker_kind(call, program_.width);
  if (kind == MarkerKind::Fast) {
    add_fast_region(call.arguments[2]);
    return Done{};
  }
  if (has_fast_regions_) tracker_.misuse(kMixedMarkers);
  if (kind == MarkerKind::Unnamed) return tracker_.start_marker(std::nullopt);
  return tracker_.start_marker(memory_.fetch_string<kMaxRegionNameBytes + 1>(call.arguments[2]).view());
}

Status Window::end_marker() {
  if (has_fast_regions_) tracker_.misuse(kMixedMarkers);
  return tracker_.end_marker();
}

void Window::note_return(const SystemCall& call) {
  const Transition transition = tracker_.return_from(call);
  change_open_regions([&](Region& region) { ++region.dose.transitions[transition]; });
}

void Window::note_interrupt(const Trap& trap) {
  change_open_regions([&](Region& region) {
    ++region.dose.causes[Cause::Interrupts];
    region.dose.interrupts_after_progress += trap.made_progress ? 1 : 0;
  });
}

void Window::note_reentries() {
  for (Region& region : sample_.regions) region.was_reentered |= depth_in(region) > 1;
}

// The meter runs for the whole program, and the program takes the differences.
void Window::add_fast_region(uint64_t record) {
  if (tracker_.has_start_marker() || !is_open()) return tracker_.misuse(kMixedMarkers);
  has_fast_regions_ = true;
  const auto name = memory_.fetch_string<kMaxRegionNameBytes + 1>(record + sizeof(FastRegionRecord));
  Region* const region = tracker_.find_or_add(name, kMaxRegions + 1);
  if (!region) return;
  if (!memory_.store_value(record, meter_.open_to_program()))
    tracker_.misuse("a fast region's record is not in writable memory");
  if (region->fast_record != 0 && region->fast_record != record)
    tracker_.misuse("two fast regions are named '", name, "': rename one");
  region->fast_record = record;
}

uint32_t Window::depth_in(const Region& region) const {
  const auto record =
      region.fast_record != 0 ? memory_.fetch<FastRegionRecord>(region.fast_record) : std::nullopt;
  return record ? record->begun - record->ended : 0;
}

void Window::collect_fast_regions() {
  auto& regions = sample_.regions;
  const int64_t smis = regions[0].dose.causes[Cause::Smis];  // Any region may hold them.
  std::copy(regions.begin() + 1, regions.end(), regions.begin());
  regions.pop_back();
  for (Region& region : regions) {
    const auto record = memory_.fetch<FastRegionRecord>(region.fast_record);
    if (!record || record->begun != record->ended)
      return tracker_.misuse("region '", region.name, "' did not end as often as it began");
    region.readings[0] = record->total;
    region.dose.causes[Cause::Smis] = smis;
    region.dose.transitions[Transition::FastMarker] = record->ended;
  }
}

Status Window::finish() {
  TRY(tracker_.finish());
  if (has_fast_regions_ && !sample_.program_failure) collect_fast_regions();
  return Done{};
}

}  // namespace barecount
