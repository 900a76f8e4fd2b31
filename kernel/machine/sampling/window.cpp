#include "kernel/machine/sampling/window.h"

#include <utility>

namespace barecount {
namespace {

constexpr std::string_view kMixedMarkers =
    "it uses both fast regions and other markers: use one kind in a program";

}  // namespace

Status Window::open(Region& region) {
  open_ = &region;
  ++region.stretches;
  disturber_.before_window();
  return meter_.start();
}

Status Window::close() {
  return open_ ? meter_.stop_and_add(std::exchange(open_, nullptr)->readings) : Done{};
}

Status Window::open_whole() {
  Region& whole = *find_or_add(kWholeProgram);
  whole.dose.crossings[Crossing::Entry] = 1;
  return open(whole);
}

Region* Window::find_or_add(std::string_view name) {
  for (Region& region : sample_.regions) {
    if (region.name.view() == name) return &region;
  }
  if (sample_.regions.size() >= kMaxRegions + (has_fast_regions_ ? 1 : 0)) {
    misuse("it has more than ", kMaxRegions, " regions: give some of them one name");
    return nullptr;
  }
  sample_.regions.push_back({});
  print(sample_.regions.back().name, name);
  return &sample_.regions.back();
}

Text<kMaxRegionNameBytes + 1> Window::read_name(uint64_t address) {
  auto name = memory_.fetch_string<kMaxRegionNameBytes + 1>(address);
  if (name.empty() || name.view().size() > kMaxRegionNameBytes || name.view() == kWholeProgram) {
    misuse("a region's name must have 1 to ", kMaxRegionNameBytes, " bytes, and not be '", kWholeProgram,
           "'");
  }
  return name;
}

Status Window::start_marker(const SystemCall& call, Width program_width) {
  const auto kind = call.abi == program_width ? static_cast<uint32_t>(call.arguments[1]) : 0;
  if (kind == kFastMarker) {
    add_fast_region(call.arguments[2]);
    return Done{};
  }
  if (has_fast_regions_) misuse(kMixedMarkers);
  const bool is_named = kind == kNamedMarker;
  const auto name =
      is_named ? read_name(call.arguments[2]) : Text<kMaxRegionNameBytes + 1>::of(kUnnamedRegion);

  // The first start marker drops what was counted before it.
  if (!std::exchange(has_start_marker_, true)) {
    TRY(close());
    sample_.regions.clear();
    disturber_.start_again();
  }
  if (open_ && (is_named || open_is_named_)) {
    misuse("region '", name, "' begins inside '", open_->name, "', and regions do not nest: end one first");
  }
  Region* const region = open_ || sample_.program_failure ? nullptr : find_or_add(name);
  if (!region) return Done{};
  open_is_named_ = returns_from_named_marker_ = is_named;
  return open(*region);
}

Status Window::end_marker() {
  if (has_fast_regions_) misuse(kMixedMarkers);
  if (!has_start_marker_) sample_.regions[0].name = Text<kMaxRegionNameBytes>::of(kUnnamedRegion);
  return close();
}

void Window::note_return(const SystemCall& call) {
  const Crossing crossing = std::exchange(returns_from_named_marker_, false) ? Crossing::Marker
                            : call.abi == Width::Bits32                      ? Crossing::Int80
                                                                             : Crossing::Syscall;
  change_open_doses([&](Dose& dose) { ++dose.crossings[crossing]; });
}

// The meter runs for the whole program, and the program takes the differences.
void Window::add_fast_region(uint64_t record) {
  if (has_start_marker_ || !open_) return misuse(kMixedMarkers);
  has_fast_regions_ = true;
  const auto name = read_name(record + sizeof(FastRegionRecord));
  if (!memory_.store_value(record, meter_.open_to_program()))
    misuse("a fast region's record is not in writable memory");
  Region* const region = sample_.program_failure ? nullptr : find_or_add(name);
  if (!region) return;
  if (region->fast_record != 0 && region->fast_record != record)
    misuse("two fast regions are named '", name, "': rename one");
  region->fast_record = record;
}

bool Window::is_inside(const Region& fast) const {
  const auto record = memory_.fetch<FastRegionRecord>(fast.fast_record);
  return record && record->begun != record->ended;
}

void Window::collect_fast_regions() {
  auto& regions = sample_.regions;
  std::copy(regions.begin() + 1, regions.end(), regions.begin());
  regions.pop_back();
  for (Region& region : regions) {
    const auto record = memory_.fetch<FastRegionRecord>(region.fast_record);
    if (!record || record->begun != record->ended)
      return misuse("region '", region.name, "' did not end as often as it began");
    region.readings[0] = record->total;
    region.dose.crossings[Crossing::FastMarker] = record->ended;
  }
}

Status Window::finish() {
  const Region* const unended = open_is_named_ ? open_ : nullptr;
  TRY(close());
  if (unended) misuse("region '", unended->name, "' never ended: add BARECOUNT_END");
  if (has_fast_regions_ && !sample_.program_failure) collect_fast_regions();
  return Done{};
}

}  // namespace barecount
