// The Multiboot2 information. Memory is free only if the firmware lists it as free, and nowhere as reserved.
#include "kernel/machine/platform/boot_info.h"

#include "tests/fuzz/target.h"

namespace barecount::fuzz::boot_info_target {
namespace {

struct Entry {
  __int128 begin, end;
  bool is_free;
};

// Multiboot2 Specification 2.0, sections 3.6.2 and 3.6.8.
std::vector<Entry> listed_memory(Bytes info) {
  const auto word = [&](uint64_t at) -> uint64_t { return read_at<uint32_t>(info, at).value_or(0); };
  uint64_t tag = 8;
  for (; word(tag) != 6; tag += (word(tag + 4) + 7) / 8 * 8) {
    if (word(tag + 4) == 0) return {};
  }
  std::vector<Entry> entries;
  const uint64_t end = std::min<uint64_t>(tag + word(tag + 4), info.size());
  for (uint64_t at = tag + 16; word(tag + 8) != 0 && at + 24 <= end; at += word(tag + 8)) {
    const __int128 base = word(at) | word(at + 4) << 32, length = word(at + 8) | word(at + 12) << 32;
    if (length != 0) entries.push_back({base, base + length, word(at + 16) == 1});
  }
  return entries;
}

void check_free(const Range& range, const std::vector<Entry>& listed) {
  REQUIRE(!range.empty() && range.begin % kPageBytes == 0 && range.end % kPageBytes == 0);
  __int128 covered = range.begin, before = -1;
  while (covered != std::exchange(before, covered)) {
    for (const Entry& entry : listed) {
      if (entry.is_free && entry.begin <= covered) covered = std::max(covered, entry.end);
      REQUIRE(entry.is_free || entry.end <= range.begin || entry.begin >= range.end);
    }
  }
  REQUIRE(covered >= range.end);
}

bool check(std::string_view input) {
  const BootInfo info{as_bytes(input)};
  const BootParameters boot = info.parameters();
  REQUIRE(lies_within(boot.rsdp, input));
  info.for_each_file([&](const LoadedFile& file) {
    REQUIRE(lies_within(file.path, input) && file.memory.begin <= file.memory.end);
  });
  REQUIRE(!boot.options.quiet || input.find("quiet") != input.npos);
  REQUIRE(!boot.boot_services || boot.is_uefi);

  MemoryMap map;
  info.add_free_memory(map);
  const std::vector<Entry> listed = listed_memory(as_bytes(input));
  const std::optional<Framebuffer> screen = boot.framebuffer;
  if (screen) REQUIRE(screen->address != 0 && screen->memory().begin <= screen->memory().end);
  uint64_t last_end = 0;
  for (const Range& range : map.ranges()) {
    REQUIRE(range.begin >= std::exchange(last_end, range.end));
    check_free(range, listed);
    if (screen && !screen->is_text)
      REQUIRE(screen->memory().end <= range.begin || screen->address >= range.end);
  }
  return !map.ranges().empty();
}

std::string tag(uint32_t type, const std::string& body) {
  return packed(type, static_cast<uint32_t>(8 + body.size())) + body + std::string(-body.size() % 8, '\0');
}

std::string entry(uint64_t base, uint64_t length, uint32_t type) { return packed(base, length, type, 0); }

Inputs seeds() {
  const std::string memory = tag(6, packed(24, 0) + entry(0, 0x9FC00, 1) + entry(0x10'0000, 0x7FF0'0000, 1) +
                                        entry(0x20'0800, 0x3000, 2) + entry(0x1'0000'0000, 0x4000'0000, 1));
  const std::string screen =
      tag(8, packed(uint64_t{0xFD00'0000}, 4096, 1024, 768, 0x0120, 0x0808'0810, 0x0800));
  return {packed(0, 0) + tag(1, "quiet safe") + tag(3, packed(0x30'0000, 0x30'0100) + "/plan.txt") + memory +
              tag(5, packed(0x80, 0, -1)) + tag(14, "RSD PTR ") + tag(0, ""),
          packed(0, 0) + screen + tag(12, packed(uint64_t{0x7000'0000})) + tag(18, "") + memory + tag(0, "")};
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::boot_info_target
