#include "kernel/machine/arch/uefi.h"

#include <array>

#include "kernel/core/base/bytes.h"

extern "C" uint64_t call_firmware(uint64_t function, uint64_t arguments);

namespace barecount {
namespace {

constexpr uint64_t kBootServicesOffset = 0x60;

struct MemoryDescriptor {
  uint32_t type;
  uint64_t address, virtual_address, pages, attributes;
};

struct {
  uint64_t map_bytes, map_key, descriptor_bytes, descriptor_version, address;
  Uefi::Arguments arguments;
  Uefi::Guid protocol;
  std::array<uint8_t, 96 << 10> map;
} exchange;

}  // namespace

uint64_t Uefi::read_pointer(uint64_t address) {
  const uint8_t* const bytes = map_.map({address, address + 8}, Caching::Memory);
  return bytes ? *read_at<uint64_t>({bytes, 8}, 0) : 0;
}

uint64_t Uefi::call(uint64_t table, uint64_t offset, const Arguments& arguments) {
  exchange.arguments = arguments;
  const auto low_alias =
      reinterpret_cast<decltype(&call_firmware)>(address_of(reinterpret_cast<void*>(&call_firmware)));
  return low_alias(read_pointer(table + offset), address_of(&exchange.arguments));
}

uint64_t Uefi::call(Service service, const Arguments& arguments) {
  return call(read_pointer(system_table_ + kBootServicesOffset), static_cast<uint64_t>(service), arguments);
}

uint64_t Uefi::protocol_of(uint64_t handle, const Guid& protocol) {
  exchange.protocol = protocol;
  const Arguments arguments{handle, address_of(&exchange.protocol), address_of(&exchange.address)};
  return handle != 0 && call(Service::HandleProtocol, arguments) == kSuccess ? exchange.address : 0;
}

bool Uefi::allocate(Range range) {
  constexpr uint64_t kAtThisAddress = 2, kLoaderData = 2;
  exchange.address = range.begin;
  return !range.empty() &&
         call(Service::AllocatePages, {kAtThisAddress, kLoaderData, range.size() / kPageBytes,
                                       address_of(&exchange.address)}) == kSuccess;
}

Status Uefi::claim_memory(MemoryMap& claimed) {
  const auto physical = [&](const auto& field) { return address_of(&field); };
  exchange.map_bytes = exchange.map.size();
  const uint64_t status =
      call(Service::GetMemoryMap,
           {physical(exchange.map_bytes), physical(exchange.map), physical(exchange.map_key),
            physical(exchange.descriptor_bytes), physical(exchange.descriptor_version)});
  if (status != kSuccess || exchange.descriptor_bytes < sizeof(MemoryDescriptor)) {
    return fail("the firmware gave no memory map (status ", Hex{status},
                "): boot in BIOS mode, if there is one");
  }

  // Specific-purpose memory is a device's, such as an accelerator's.
  constexpr uint32_t kConventional = 7;
  constexpr uint64_t kSpecificPurpose = 0x4'0000, kDmaLimit = uint64_t{4} << 30, kLowMemory = 1 << 20;
  constexpr uint64_t kSlack = 1 << 20;
  uint64_t to_leave = 16 << 20;
  for (uint64_t index = exchange.map_bytes / exchange.descriptor_bytes; index-- > 0;) {
    const auto entry = read_at<MemoryDescriptor>(exchange.map, index * exchange.descriptor_bytes);
    if (!entry || entry->type != kConventional || (entry->attributes & kSpecificPurpose)) continue;
    Range range{std::max(entry->address, kPageBytes), entry->address + entry->pages * kPageBytes};
    if (range.begin >= kLowMemory && range.end <= kDmaLimit) {
      const uint64_t left = std::min(to_leave, range.size());
      range.end -= left;
      to_leave -= left;
    }
    // The firmware takes pages for its own lists, from the top of a range, while it serves these calls.
    if (!allocate(range)) {
      range.end -= std::min(kSlack, range.end);
      if (!allocate(range)) continue;
    }
    claimed.add(range);
  }
  return Done{};
}

void Uefi::stop_watchdog() { call(Service::SetWatchdogTimer, {}); }

void Uefi::take_pending_interrupts() { call(Service::Stall, {1}); }

std::optional<Framebuffer> Uefi::find_screen() {
  constexpr uint64_t kMode = 0x18, kInformation = 8, kResolution = 4;
  exchange.protocol = {0x9042A9DE, 0x23DC, 0x4A38, {0x96, 0xFB, 0x7A, 0xDE, 0xD0, 0x80, 0x51, 0x6A}};
  if (call(Service::LocateProtocol, {address_of(&exchange.protocol), 0, address_of(&exchange.address)}) !=
      kSuccess)
    return std::nullopt;
  graphics_ = exchange.address;
  const uint64_t both =
      read_pointer(read_pointer(read_pointer(graphics_ + kMode) + kInformation) + kResolution);
  const auto width = static_cast<uint32_t>(both), height = static_cast<uint32_t>(both >> 32);
  return Framebuffer{0, 4 * width, width, height, 32, false, {{{16, 8}, {8, 8}, {0, 8}}}};
}

void Uefi::copy_to_screen(const Framebuffer& picture) {
  constexpr uint64_t kBlt = 0x10, kBufferToVideo = 2;
  call(graphics_, kBlt,
       {graphics_, picture.address, kBufferToVideo, 0, 0, 0, 0, picture.width, picture.height});
}

}  // namespace barecount
