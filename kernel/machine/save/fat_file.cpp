#include "kernel/machine/save/fat_file.h"

#include <algorithm>

namespace barecount {
namespace {

struct PartitionEntry {
  uint8_t status_and_geometry[8];
  uint32_t first, sectors;
};

struct [[gnu::packed]] Parameters {
  uint8_t jump_and_name[11];
  uint16_t sector_bytes;
  uint8_t cluster_sectors;
  uint16_t reserved_sectors;
  uint8_t tables;
  uint16_t root_entries, sectors16;
  uint8_t media;
  uint16_t table_sectors16;
  uint8_t geometry[8];
  uint32_t sectors32, table_sectors32;
  uint16_t flags, version;
  uint32_t root_cluster;
};

struct FolderEntry {
  char name[11];
  uint8_t attributes, times[8];
  uint16_t cluster_high, written[2], cluster_low;
  uint32_t size;
};
static_assert(sizeof(Parameters) == 48 && sizeof(FolderEntry) == 32);

constexpr uint32_t kFirstCluster = 2;

Failure damaged() { return fail("the stick's FAT is damaged: write the image again"); }

bool has_name(const FolderEntry& entry, std::string_view name) {
  const std::string_view stem = take_until(name, ".");
  return equal_ignoring_case(trim({entry.name, 8}), stem) &&
         equal_ignoring_case(trim({entry.name + 8, 3}), name);
}

}  // namespace

template <class T>
Result<T> FatFile::read_field(uint64_t sector, size_t offset) {
  if (cached_sector_ != sector) {
    cached_sector_.reset();
    TRY(disk_.read(sector, cache_));
    cached_sector_ = sector;
  }
  T value;
  __builtin_memcpy(&value, cache_.data() + offset, sizeof value);
  return value;
}

// Every cluster that this accepts lies inside the partition. Returns the root folder.
Result<FatFile::Entry> FatFile::mount() {
  constexpr size_t kPartitionTable = 446, kSignature = 510;
  if (partition_ >= 4U || TRY(read_field<uint16_t>(0, kSignature)) != 0xAA55) {
    return fail("the BIOS shows the stick without its partition table: set USB emulation to hard disk");
  }
  PartitionEntry partition{{}, 0, UINT32_MAX};
  if (partition_) partition = TRY(read_field<PartitionEntry>(0, kPartitionTable + 16 * *partition_));
  const auto fat = TRY(read_field<Parameters>(partition.first, 0));
  const uint32_t sectors = fat.sectors16 != 0 ? fat.sectors16 : fat.sectors32;
  const uint64_t table_sectors = fat.table_sectors16 != 0 ? fat.table_sectors16 : fat.table_sectors32;
  const uint64_t end = uint64_t{partition.first} + sectors;
  table_ = uint64_t{partition.first} + fat.reserved_sectors;
  root_ = table_ + fat.tables * table_sectors;
  data_ = root_ + (fat.root_entries * sizeof(FolderEntry) + kSectorBytes - 1) / kSectorBytes;
  cluster_sectors_ = fat.cluster_sectors;
  if (fat.sector_bytes != kSectorBytes || cluster_sectors_ == 0 || fat.reserved_sectors == 0 ||
      fat.tables == 0 || sectors > partition.sectors || data_ >= end) {
    return damaged();
  }
  clusters_ = static_cast<uint32_t>((end - data_) / cluster_sectors_);
  is_fat32_ = clusters_ >= 65525;
  if (clusters_ < 4085) return fail("the stick has FAT12, which is not written: write the image again");
  if (table_sectors * kSectorBytes / (is_fat32_ ? 4 : 2) < uint64_t{clusters_} + kFirstCluster)
    return damaged();
  return Entry{is_fat32_ ? fat.root_cluster : 0};
}

void FatFile::select(const Entry& entry) {
  entry_ = entry;
  cluster_ = entry.cluster;
  cluster_index_ = 0;
}

// Where the disk keeps that sector of the selected file or folder. Nothing past the end of its chain.
Result<std::optional<uint64_t>> FatFile::locate(uint64_t index) {
  using MaybeSector = std::optional<uint64_t>;
  if (entry_.is_folder && entry_.cluster == 0)
    return root_ + index < data_ ? MaybeSector{root_ + index} : MaybeSector{};
  if (index / cluster_sectors_ < cluster_index_) select(entry_);
  for (;; ++cluster_index_) {
    if (cluster_ - kFirstCluster >= clusters_) return MaybeSector{};
    if (cluster_index_ == index / cluster_sectors_) break;
    const uint64_t at = uint64_t{cluster_} * (is_fat32_ ? 4 : 2), sector = table_ + at / kSectorBytes;
    const auto offset = static_cast<size_t>(at % kSectorBytes);
    cluster_ = is_fat32_ ? TRY(read_field<uint32_t>(sector, offset)) & 0x0FFF'FFFF
                         : TRY(read_field<uint16_t>(sector, offset));
  }
  return MaybeSector{data_ + uint64_t{cluster_ - kFirstCluster} * cluster_sectors_ +
                     index % cluster_sectors_};
}

Result<std::optional<FatFile::Entry>> FatFile::find(std::string_view name) {
  constexpr size_t kMostEntries = 65536, kEntriesPerSector = kSectorBytes / sizeof(FolderEntry);
  constexpr uint8_t kLabelOrLongName = 0x08, kFolder = 0x10;
  for (size_t index = 0; index < kMostEntries && entry_.is_folder; ++index) {
    const std::optional<uint64_t> sector = TRY(locate(index / kEntriesPerSector));
    if (!sector) break;
    const auto entry = TRY(read_field<FolderEntry>(*sector, index % kEntriesPerSector * sizeof(FolderEntry)));
    if (entry.name[0] == '\0') break;
    if ((entry.attributes & kLabelOrLongName) || !has_name(entry, name)) continue;
    const uint32_t cluster = (is_fat32_ ? uint32_t{entry.cluster_high} << 16 : 0) | entry.cluster_low;
    return std::optional{Entry{cluster, entry.size, (entry.attributes & kFolder) != 0}};
  }
  return std::optional<Entry>{};
}

Result<uint64_t> FatFile::open(std::string_view path) {
  chain_ends_ = false;
  select(TRY(mount()));
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view name = take_until(rest, "/");
    if (name.empty()) continue;
    const std::optional<Entry> entry = TRY(find(name));
    if (!entry) return fail("the boot drive has no file ", path);
    select(*entry);
  }
  return uint64_t{entry_.size};
}

// Calls `move` with a sector, an offset and a size for each stretch that is in one piece on the disk.
template <class Move>
Status FatFile::for_each_run(uint64_t offset, size_t size, Move move) {
  if (entry_.is_folder || offset + size > entry_.size)
    return fail("a transfer would pass the end of its file");
  for (size_t done = 0, length = 0; done < size; done += length) {
    const std::optional<uint64_t> first = TRY(locate((offset + done) / kSectorBytes));
    if (!first) return damaged();
    length = kSectorBytes;
    while (done + length < size &&
           TRY(locate((offset + done + length) / kSectorBytes)) == *first + length / kSectorBytes) {
      length += kSectorBytes;
    }
    TRY(move(*first, done, length));
  }
  return Done{};
}

Status FatFile::read(uint64_t offset, std::span<char> bytes) {
  return for_each_run(offset, bytes.size(), [&](uint64_t sector, size_t at, size_t size) {
    return disk_.read(sector, bytes.subspan(at, size));
  });
}

// In a chain that loops, a later sector of the file would overwrite an earlier one.
Status FatFile::check_chain_ends() {
  const uint64_t cluster_bytes = uint64_t{cluster_sectors_} * kSectorBytes;
  const uint64_t length = std::min<uint64_t>((entry_.size + cluster_bytes - 1) / cluster_bytes, clusters_);
  if (TRY(locate(length * cluster_sectors_))) return damaged();
  chain_ends_ = true;
  return Done{};
}

Status FatFile::write(uint64_t offset, std::span<const char> bytes) {
  if (!chain_ends_ && !entry_.is_folder) TRY(check_chain_ends());
  return for_each_run(offset, bytes.size(), [&](uint64_t sector, size_t at, size_t size) {
    return disk_.write(sector, bytes.subspan(at, size));
  });
}

}  // namespace barecount
