#include "kernel/core/engine/count_table.h"

namespace barecount {

Status CountTable::match(const Sample& sample, Arena& arena) {
  if (regions_.empty()) {
    cells_ = TRY(arena.take<CountCell>(sample.regions.size() * rows_.size()));
    regions_ = TRY(arena.take<RegionName>(sample.regions.size()));
    std::ranges::transform(sample.regions, regions_.begin(), &Region::name);
  }
  const auto is_same = [](const Region& region, const RegionName& name) {
    return region.name.view() == name.view();
  };
  if (std::ranges::equal(sample.regions, regions_, is_same)) return Done{};
  return fail("its regions differ from run to run: make it enter the same ones in the same order");
}

}  // namespace barecount
