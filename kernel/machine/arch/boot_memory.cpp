#include "kernel/machine/arch/boot_memory.h"

#include "kernel/machine/arch/fault.h"

namespace barecount {
namespace {

Range range_of_info(uint64_t address, KernelMap& map) {
  const uint8_t* const header = map.map({address, address + 8}, Caching::Memory);
  return {address, address + read_at<uint32_t>({header, 8}, 0).value_or(0)};
}

}  // namespace

BootMemory::BootMemory(uintptr_t info_address, KernelMap& map)
    : map_(map),
      info_range_(range_of_info(info_address, map)),
      info_({map.map(info_range_, Caching::Memory), static_cast<size_t>(info_range_.size())}) {}

Status BootMemory::load(BootFiles& files) {
  bool has_room = true;
  info_.for_each_file([&](const LoadedFile& file) {
    auto* const bytes = reinterpret_cast<char*>(map_.map(file.memory, Caching::Memory));
    if (!bytes || !has_room) return;
    const std::string_view path =
        without_grub_quoting({const_cast<char*>(file.path.data()), file.path.size()});
    has_room = files.add({path, {bytes, static_cast<size_t>(file.memory.size())}});
  });
  if (!has_room) return fail("the image has more than 4,096 programs of yours: remove some");
  return files.choose_plan();
}

void BootMemory::find_free_memory() {
  if (!info_.has_boot_services()) {
    info_.add_free_memory(free_);
  } else if (const auto system_table = info_.uefi_system_table(); !kLongMode || !system_table) {
    stop("this kernel cannot use 32-bit UEFI's boot services: boot kernel64-plain.elf");
  } else if constexpr (kLongMode) {
    Uefi& uefi = uefi_.emplace(*system_table, map_);
    uefi.stop_watchdog();
    if (const Status claimed = uefi.claim_memory(free_); !claimed.ok()) stop(claimed.reason());
  }
  info_.for_each_file([&](const LoadedFile& file) { free_.remove(file.memory); });
  for (const Range used :
       {map_.image(), info_range_, Range{0, kPageBytes}, Range{kMemoryWindowBytes, UINT64_MAX}})
    free_.remove(used);
}

Frames BootMemory::take_frames() {
  constexpr uint64_t kVideoMemory = 0xA'0000, kLowMemoryEnd = 1 << 20;
  find_free_memory();
  for (const Range& range : free_.ranges()) {
    const Range low{range.begin, std::min(range.end, kVideoMemory)};
    if (!low.empty() && low.size() > low_memory_.size()) low_memory_ = low;
  }
  free_.remove({0, kLowMemoryEnd});
  Frames frames{free_.ranges(), kMemoryWindow};
  if (free_.ranges().empty() || !map_.widen_memory_window(free_.ranges().back().end, frames)) {
    stop("the firmware's map shows no free memory");
  }
  return frames;
}

}  // namespace barecount
