// The FAT reader. However damaged the stick, a write stays among the clusters of its own partition.
// An input is a list of patches to an empty disk: a 32-bit offset, an 8-bit length, and the bytes.
#include <algorithm>

#include "host/system/process.h"
#include "kernel/core/base/bytes.h"
#include "kernel/machine/save/fat_file.h"
#include "tests/fuzz/target.h"

namespace barecount::fuzz::fat_target {
namespace {

constexpr std::string_view kPath = "results/slot01.txt";
constexpr uint32_t kFirstSector = 63;

class SparseDisk final : public Disk {
 public:
  explicit SparseDisk(std::string_view patches) {
    while (const auto length = read_at<uint8_t>(as_bytes(patches), 4)) {
      const std::string_view bytes = patches.substr(5, *length);
      uint64_t offset = read_at<uint32_t>(as_bytes(patches), 0).value_or(0);
      for (const char byte : bytes) at(offset++) = byte;
      patches.remove_prefix(5 + bytes.size());
    }
  }

  Status read(uint64_t sector, std::span<char> bytes) override {
    REQUIRE(bytes.size() % kSectorBytes == 0 && bytes.size() <= kMostTransferBytes);
    for (size_t done = 0; done < bytes.size(); done += kSectorBytes)
      std::ranges::copy(sectors_[sector++], &bytes[done]);
    return Done{};
  }

  Status write(uint64_t sector, std::span<const char> bytes) override {
    REQUIRE(bytes.size() % kSectorBytes == 0 && bytes.size() <= kMostTransferBytes);
    for (size_t done = 0; done < bytes.size(); done += kSectorBytes) {
      written.push_back(sector);
      std::copy_n(&bytes[done], kSectorBytes, sectors_[sector++].begin());
    }
    return Done{};
  }

  uint64_t number(uint64_t offset, unsigned bytes) {
    uint64_t value = 0;
    while (bytes-- > 0) value = value << 8 | static_cast<uint8_t>(at(offset + bytes));
    return value;
  }

  std::vector<uint64_t> written;

 private:
  char& at(uint64_t offset) { return sectors_[offset / kSectorBytes][offset % kSectorBytes]; }

  std::map<uint64_t, Sector> sectors_;
};

// Microsoft FAT Specification, sections 3.1 to 3.3.
uint64_t first_data_sector(SparseDisk& disk, uint64_t partition) {
  const auto field = [&](unsigned offset, unsigned bytes) {
    return disk.number(512 * partition + offset, bytes);
  };
  const uint64_t table = field(22, 2) != 0 ? field(22, 2) : field(36, 4);
  return partition + field(14, 2) + field(16, 1) * table + (field(17, 2) * 32 + 511) / 512;
}

bool check(std::string_view input) {
  SparseDisk disk{input};
  FatFile file{disk, 0};
  const Result<uint64_t> size = file.open(kPath);
  if (!size.ok()) return false;
  const uint64_t partition = disk.number(454, 4), end = partition + disk.number(458, 4);
  const uint64_t data = first_data_sector(disk, partition);

  const size_t length = std::min<size_t>(size.value(), kMostTransferBytes) / kSectorBytes * kSectorBytes;
  std::string bytes, back(length, '\0');
  for (char letter = 'A'; bytes.size() < length; ++letter) bytes.append(kSectorBytes, letter);
  REQUIRE(!file.write(size.value() / kSectorBytes * kSectorBytes, Sector{}).ok());
  const bool is_written = file.write(0, bytes).ok();
  for (const uint64_t sector : disk.written) REQUIRE(sector >= data && sector < end);
  if (is_written) REQUIRE(file.read(0, back).ok() && back == bytes);
  return is_written && length != 0;
}

std::string patch(uint32_t offset, std::string_view bytes) {
  return packed(offset, static_cast<uint8_t>(bytes.size())).append(bytes);
}

// mtools makes the partition. Deleting a file first leaves the slot in two pieces.
std::string formatted(uint32_t sectors, const std::string& flags) {
  const TemporaryFolder folder;
  const std::string script =
      "export SOURCE_DATE_EPOCH=1000000000; head -c 1024 /dev/zero >a; cat a a a >b; " +
      ("mformat -C -i disk -N 1 -T " + std::to_string(sectors) + flags) +
      " :: && mmd -i disk results && mcopy -i disk a ::a && mcopy -i disk a ::a-long-name"
      " && mdel -i disk ::a && mcopy -i disk b ::" +
      std::string{kPath};
  REQUIRE(
      run_to_end({.words = {"sh", "-c", script}, .folder = folder.path()}, std::chrono::minutes{5}).status ==
      0);
  const std::string image = read_file(folder / "disk", SIZE_MAX), empty(32, '\0');
  std::string patches = patch(454, packed(kFirstSector, sectors)) + patch(510, "\x55\xAA");
  for (uint32_t at = 0; at < std::min<size_t>(image.size(), 1 << 20); at += 32) {
    if (image.compare(at, 32, empty) != 0) patches += patch(512 * kFirstSector + at, image.substr(at, 32));
  }
  return patches;
}

Inputs seeds() { return {formatted(8192, " -c 1"), formatted(20000, " -c 2"), formatted(70000, " -F -c 1")}; }

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::fat_target
