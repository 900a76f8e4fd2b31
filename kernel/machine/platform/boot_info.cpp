#include "kernel/machine/platform/boot_info.h"

#include <algorithm>

#include "kernel/core/base/text.h"

namespace barecount {
namespace {

enum Tag : uint32_t {
  kEnd = 0,
  kCommandLine = 1,
  kModule = 3,
  kBootDevice = 5,
  kMemoryMap = 6,
  kFramebuffer = 8,
  kUefi32SystemTable = 11,
  kUefi64SystemTable = 12,
  kAcpiOld = 14,
  kAcpiNew = 15,
  kBootServicesAlive = 18,
  kUefi64Image = 20,
};

struct TagHeader {
  uint32_t type, size;
};

struct [[gnu::packed]] FramebufferTag {
  uint64_t address;
  uint32_t pitch, width, height;
  uint8_t bits_per_pixel, type;
  uint16_t reserved;
};

struct MemoryEntry {
  uint64_t base, length;
  uint32_t type, reserved;
};

}  // namespace

std::optional<Bytes> BootInfo::next_tag(uint32_t type, size_t& cursor) const {
  cursor = std::max(cursor, sizeof(uint64_t));
  while (const auto header = read_at<TagHeader>(bytes_, cursor)) {
    const auto tag = slice(bytes_, cursor, header->size);
    if (header->type == kEnd || header->size < sizeof(TagHeader) || !tag) break;
    cursor += static_cast<size_t>(round_up(header->size, 8));
    if (header->type == type) return tag->subspan(sizeof(TagHeader));
  }
  return std::nullopt;
}

std::optional<Bytes> BootInfo::find_tag(uint32_t type) const {
  size_t cursor = 0;
  return next_tag(type, cursor);
}

std::optional<LoadedFile> BootInfo::next_file(size_t& cursor) const {
  while (const auto tag = next_tag(kModule, cursor)) {
    const auto begin = read_at<uint32_t>(*tag, 0), end = read_at<uint32_t>(*tag, 4);
    if (!end || *end < *begin) continue;
    const std::string_view text = as_text(tag->subspan(8));
    return LoadedFile{text.substr(0, text.find('\0')), {*begin, *end}};
  }
  return std::nullopt;
}

// A display with no linear buffer still gets a tag, with address 0. A 32-bit GRUB cuts an address above 4 GiB
// short, and what is left may point into RAM.
std::optional<Framebuffer> BootInfo::framebuffer() const {
  constexpr uint8_t kTextMode = 2;
  const Bytes bytes = tag_bytes(kFramebuffer);
  const auto tag = read_at<FramebufferTag>(bytes, 0);
  if (!tag || tag->address == 0) return std::nullopt;
  Framebuffer mode{tag->address, tag->pitch,          tag->width,
                   tag->height,  tag->bits_per_pixel, tag->type == kTextMode};
  if (mode.memory().end < mode.address) return std::nullopt;
  if (mode.is_text) return mode;
  mode.channels = read_at<decltype(mode.channels)>(bytes, sizeof(FramebufferTag)).value_or(mode.channels);
  MemoryMap ram;
  add_free_memory(ram);
  for (const Range& range : ram.ranges()) {
    if (range.begin < mode.memory().end && mode.address < range.end) return std::nullopt;
  }
  return mode;
}

BootParameters BootInfo::parameters() const {
  BootParameters boot;
  const std::string_view command_line = as_text(tag_bytes(kCommandLine));
  boot.options.add(command_line.substr(0, command_line.find('\0')));
  boot.framebuffer = framebuffer();
  boot.rsdp = find_tag(kAcpiNew).value_or(tag_bytes(kAcpiOld));
  boot.is_uefi = find_tag(kUefi32SystemTable) || find_tag(kUefi64SystemTable);
  if (const auto table = read_at<uint64_t>(tag_bytes(kUefi64SystemTable), 0); table && has_boot_services())
    boot.boot_services = {*table, read_at<uint64_t>(tag_bytes(kUefi64Image), 0).value_or(0)};
  boot.boot_drive = read_at<BootDrive>(tag_bytes(kBootDevice), 0);
  return boot;
}

bool BootInfo::has_boot_services() const { return find_tag(kBootServicesAlive).has_value(); }

// Some firmware lists a range as both free and reserved, so the reserved ones are taken out afterwards.
void BootInfo::add_free_memory(MemoryMap& map) const {
  constexpr uint32_t kAvailable = 1;
  const Bytes tag = tag_bytes(kMemoryMap);
  const uint32_t entry_bytes = read_at<uint32_t>(tag, 0).value_or(0);
  if (entry_bytes < sizeof(MemoryEntry)) return;
  for (const bool adding : {true, false}) {
    for (uint64_t offset = 8; const auto entry = read_at<MemoryEntry>(tag, offset); offset += entry_bytes) {
      const Range range{entry->base, entry->base + std::min(entry->length, UINT64_MAX - entry->base)};
      if (adding && entry->type == kAvailable) map.add(range);
      if (!adding && entry->type != kAvailable) map.remove(range);
    }
  }
}

}  // namespace barecount
