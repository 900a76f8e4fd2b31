#include "kernel/machine/arch/x86_64/uefi_tables.h"

namespace barecount {
namespace {

constexpr uint64_t kFourGiB = uint64_t{4} << 30;

struct {
  std::array<uint8_t, 96 << 10> descriptors;
  UINTN bytes, key, descriptor_bytes;
} firmware_map;

Status read_memory_map(Uefi& uefi) {
  UINT32 version = 0;
  firmware_map.bytes = firmware_map.descriptors.size();
  const uint64_t status = uefi.call(&boot_services(uefi)->GetMemoryMap, &firmware_map.bytes,
                                    reinterpret_cast<EFI_MEMORY_DESCRIPTOR*>(firmware_map.descriptors.data()),
                                    &firmware_map.key, &firmware_map.descriptor_bytes, &version);
  if (status == EFI_SUCCESS && firmware_map.descriptor_bytes >= sizeof(EFI_MEMORY_DESCRIPTOR)) return Done{};
  return fail("the firmware gave no memory map (status ", Hex{status},
              "): boot in BIOS mode, if there is one");
}

size_t descriptor_count() { return firmware_map.bytes / firmware_map.descriptor_bytes; }

EFI_MEMORY_DESCRIPTOR descriptor_at(size_t index) {
  return read_at<EFI_MEMORY_DESCRIPTOR>(firmware_map.descriptors, index * firmware_map.descriptor_bytes)
      .value_or(EFI_MEMORY_DESCRIPTOR{});
}

// Page 0 holds real mode's interrupt vectors.
Range pages_of(const EFI_MEMORY_DESCRIPTOR& entry) {
  return {std::max(entry.PhysicalStart, kPageBytes), entry.PhysicalStart + entry.NumberOfPages * kPageBytes};
}

std::optional<uint64_t> allocate_pages(Uefi& uefi, EFI_ALLOCATE_TYPE where, EFI_PHYSICAL_ADDRESS address,
                                       EFI_MEMORY_TYPE type, uint64_t bytes) {
  const UINTN pages = page_ceiling(bytes) / kPageBytes;
  if (pages == 0 ||
      uefi.call(&boot_services(uefi)->AllocatePages, where, type, pages, &address) != EFI_SUCCESS)
    return std::nullopt;
  return address;
}

}  // namespace

std::span<char> Uefi::allocate(size_t bytes) {
  const auto address = allocate_pages(*this, AllocateMaxAddress, kFourGiB - 1, EfiLoaderData, bytes);
  if (!address) return {};
  return {reinterpret_cast<char*>(map_.map({*address, *address + bytes}, Caching::Memory)), bytes};
}

// The kernel writes it through its own page tables, so in the firmware's it is never writable and executable.
std::optional<uint64_t> Uefi::allocate_start_page() {
  const auto page = allocate_pages(*this, AllocateMaxAddress, kLowMemoryEnd - 1, EfiLoaderCode, kPageBytes);
  auto* const attributes = find_protocol<MemoryAttributeProtocol>(*this, MemoryAttributeProtocol::kGuid);
  if (page && attributes) {
    call(&attributes->SetMemoryAttributes, attributes, *page, kPageBytes, kEfiMemoryReadOnly);
    call(&attributes->ClearMemoryAttributes, attributes, *page, kPageBytes, EFI_MEMORY_XP);
  }
  return page;
}

// No firmware runs while the page is borrowed, but a device or an SMI handler may. So the types that they are
// least likely to use come first, and reserved memory and ACPI's NVS never do.
std::optional<uint64_t> Uefi::low_page_in_use() {
  if (!read_memory_map(*this).ok()) return std::nullopt;
  for (const EFI_MEMORY_TYPE type : {EfiLoaderData, EfiLoaderCode, EfiBootServicesCode, EfiACPIReclaimMemory,
                                     EfiRuntimeServicesCode, EfiBootServicesData, EfiRuntimeServicesData}) {
    for (size_t index = 0; index < descriptor_count(); ++index) {
      const EFI_MEMORY_DESCRIPTOR entry = descriptor_at(index);
      const Range pages = pages_of(entry);
      if (entry.Type == type && !pages.empty() && pages.begin < kLowMemoryEnd) return pages.begin;
    }
  }
  return std::nullopt;
}

Status Uefi::claim_memory(MemoryMap& claimed) {
  TRY(read_memory_map(*this));
  const auto claim = [&](Range range) {
    return !range.empty() && allocate_pages(*this, AllocateAddress, range.begin, EfiLoaderData, range.size());
  };
  // Specific-purpose memory is a device's, such as an accelerator's.
  constexpr uint64_t kSpecificPurpose = 0x4'0000, kFirstMiB = 1 << 20, kSlack = 1 << 20;
  uint64_t to_leave = 16 << 20;
  for (size_t index = descriptor_count(); index-- > 0;) {
    const EFI_MEMORY_DESCRIPTOR entry = descriptor_at(index);
    if (entry.Type != EfiConventionalMemory ||
        (entry.Attribute & (EFI_MEMORY_WB | kSpecificPurpose)) != EFI_MEMORY_WB)
      continue;
    Range range = pages_of(entry);
    if (range.begin >= kFirstMiB && range.end <= kFourGiB) {
      const uint64_t left = std::min(to_leave, range.size());
      range.end -= left;
      to_leave -= left;
    }
    // The firmware takes pages for its own lists, from the top of a range, while it serves these calls.
    if (!claim(range)) {
      range.end -= std::min(kSlack, range.end);
      if (!claim(range)) continue;
    }
    claimed.add(range);
  }
  return Done{};
}

// A timer's handler can change the map between the two calls. The first try stops those.
Status Uefi::exit_boot_services() {
  uint64_t status = EFI_ABORTED;
  const EFI_BOOT_SERVICES* const services = boot_services(*this);
  for (unsigned tries = 0; tries < 3 && status != EFI_SUCCESS; ++tries) {
    TRY(read_memory_map(*this));
    status = call(&services->ExitBootServices, image_handle(*this), firmware_map.key);
  }
  if (status == EFI_SUCCESS) return Done{};
  return fail("the firmware would not end its boot services (status ", Hex{status},
              "): choose another entry");
}

}  // namespace barecount
