#include "host/linux/runner/regions.h"

#include <linux/prctl.h>

#include <algorithm>
#include <utility>

#include "host/linux/runner/system.h"
#include "kernel/core/engine/sample.h"

namespace barecount::under_linux {
namespace {

class Cutter {
 public:
  explicit Cutter(const std::function<Totals()>& read) : read_(read) {
    open(std::string{kWholeProgram}).entries = 1;
  }

  void note_stop() {
    if (open_) ++open_->stops;
  }

  void start_marker(const std::optional<std::string>& given_name) {
    const std::string name = given_name.value_or(std::string{kUnnamedRegion});
    if (name.empty() || name.size() > kMaxRegionNameBytes || name == kWholeProgram) {
      throw RunError{sentence("a region's name must have 1 to ", kMaxRegionNameBytes, " bytes, and not be '",
                              kWholeProgram, "'")};
    }
    // The first start marker drops what was counted before it.
    if (!std::exchange(has_start_marker_, true)) {
      open_ = nullptr;
      regions_.clear();
    }
    if (open_ && (given_name || open_is_named_)) {
      throw RunError{sentence("region '", name, "' begins inside '", open_->name,
                              "', and regions do not nest: end one first")};
    }
    if (open_) return;
    open_is_named_ = given_name.has_value();
    open(name).named_markers += open_is_named_ ? 1 : 0;
  }

  void end_marker() {
    if (!has_start_marker_) regions_.front().name = kUnnamedRegion;
    close();
  }

  std::vector<RegionTotals> finish() {
    if (open_ && open_is_named_)
      throw RunError{sentence("region '", open_->name, "' never ended: add BARECOUNT_END")};
    close();
    return std::move(regions_);
  }

 private:
  RegionTotals& open(const std::string& name) {
    const auto known = std::ranges::find(regions_, name, &RegionTotals::name);
    if (known == regions_.end() && regions_.size() == kMaxRegions) {
      throw RunError{sentence("it has more than ", kMaxRegions, " regions: give some of them one name")};
    }
    open_ = known != regions_.end() ? &*known : &regions_.emplace_back(RegionTotals{name});
    at_opening_ = read_();
    return *open_;
  }

  void close() {
    if (!open_) return;
    const Totals now = read_();
    open_->totals.resize(now.size());
    for (size_t index = 0; index < now.size(); ++index)
      open_->totals[index] += now[index] - at_opening_[index];
    open_ = nullptr;
  }

  const std::function<Totals()>& read_;
  std::vector<RegionTotals> regions_;
  RegionTotals* open_ = nullptr;
  Totals at_opening_;
  bool has_start_marker_ = false, open_is_named_ = false;
};

std::optional<std::string> region_name(const Tracee& tracee, const SystemCall& call, Width width) {
  const auto kind = call.abi == width ? static_cast<uint32_t>(call.arguments[1]) : 0;
  if (kind == kFastMarker) {
    throw Unsupported{
        "a fast region reads a counter with RDPMC, and under Linux it cannot know which counter is its own: "
        "use "
        "BARECOUNT_BEGIN and BARECOUNT_END"};
  }
  if (kind != kNamedMarker) return std::nullopt;
  return tracee.read_string(call.arguments[2], kMaxRegionNameBytes + 1);
}

}  // namespace

std::vector<RegionTotals> run_through(Tracee& tracee, Width width, const std::function<Totals()>& read,
                                      const std::function<void(const Stop&)>& observer) {
  Cutter cutter{read};
  for (;;) {
    const Stop stop = tracee.run_to_stop(observer != nullptr);
    cutter.note_stop();
    if (stop.kind == Stop::Kind::Exit) return cutter.finish();
    if (observer) observer(stop);
    if (stop.kind != Stop::Kind::Marker) continue;
    if (static_cast<uint32_t>(stop.call.arguments[0]) == PR_TASK_PERF_EVENTS_ENABLE) {
      cutter.start_marker(region_name(tracee, stop.call, width));
    } else {
      cutter.end_marker();
    }
  }
}

}  // namespace barecount::under_linux
