#include "kernel/machine/arch/fault.h"
#include "kernel/machine/arch/loader.h"

namespace barecount {
namespace {

Range range_of_info(uint64_t address, KernelMap& map) {
  const uint8_t* const header = map.map({address, address + 8}, Caching::Memory);
  return {address, address + read_at<uint32_t>({header, 8}, 0).value_or(0)};
}

}  // namespace

MultibootLoader::MultibootLoader(uintptr_t info_address, KernelMap& map)
    : map_(map),
      info_range_(range_of_info(info_address, map)),
      info_({map.map(info_range_, Caching::Memory), static_cast<size_t>(info_range_.size())}) {
  parameters_ = info_.parameters();
  if (!kLongMode) parameters_.boot_services.reset();
}

Status MultibootLoader::load(BootFiles& files) {
  Status status = Done{};
  info_.for_each_file([&](const LoadedFile& file) {
    auto* const bytes = reinterpret_cast<char*>(map_.map(file.memory, Caching::Memory));
    if (!bytes || !status.ok()) return;
    const std::string_view path =
        without_grub_quoting({const_cast<char*>(file.path.data()), file.path.size()});
    status = files.add({path, {bytes, static_cast<size_t>(file.memory.size())}});
  });
  return status;
}

void MultibootLoader::find_free_memory(MemoryMap& free) {
  if (info_.has_boot_services() && !parameters_.boot_services)
    stop("this kernel cannot use 32-bit UEFI's boot services: boot kernel64-plain.elf");
  info_.add_free_memory(free);
  info_.for_each_file([&](const LoadedFile& file) { free.remove(file.memory); });
  free.remove(info_range_);
}

// On UEFI, GRUB loads modules from the lowest address up.
std::optional<uint64_t> MultibootLoader::low_page_in_use() const {
  std::optional<uint64_t> page;
  info_.for_each_file([&](const LoadedFile& file) {
    const uint64_t begin = file.memory.begin;
    if (begin != 0 && begin < kLowMemoryEnd && begin % kPageBytes == 0) page = begin;
  });
  return page;
}

}  // namespace barecount
