// A file on a FAT16 or FAT32 partition, for firmware that offers only sectors. The tables and folders are
// only read. Microsoft FAT Specification, sections 3, 4 and 6.
#pragma once

#include "kernel/machine/save/slot_format.h"
#include "kernel/machine/save/stick_file.h"

namespace barecount {

class Disk {
 public:
  // Whole sectors, and at most kMostTransferBytes.
  virtual Status read(uint64_t sector, std::span<char> bytes) = 0;
  virtual Status write(uint64_t sector, std::span<const char> bytes) = 0;

 protected:
  ~Disk() = default;
};

class FatFile final : public StickFile {
 public:
  // `partition` is the place in the master boot record, from 0, or nothing if `disk` is the partition.
  FatFile(Disk& disk, std::optional<unsigned> partition) : disk_(disk), partition_(partition) {}

  // Each name in `path` must fit DOS's 8.3.
  Result<uint64_t> open(std::string_view path) override;
  Result<uint64_t> size() override { return uint64_t{entry_.size}; }
  Status read(uint64_t offset, std::span<char> bytes) override;
  Status write(uint64_t offset, std::span<const char> bytes) override;

 private:
  struct Entry {
    uint32_t cluster = 0, size = 0;  // Cluster 0 is FAT16's root folder.
    bool is_folder = true;
  };

  template <class T>
  Result<T> read_field(uint64_t sector, size_t offset);
  Result<Entry> mount();
  Result<std::optional<Entry>> find(std::string_view name);
  void select(const Entry& entry);
  Result<std::optional<uint64_t>> locate(uint64_t index);
  Status check_chain_ends();
  template <class Move>
  Status for_each_run(uint64_t offset, size_t size, Move move);

  Disk& disk_;
  std::optional<unsigned> partition_;
  uint64_t table_ = 0, root_ = 0, data_ = 0;  // Sectors of the disk.
  uint32_t cluster_sectors_ = 0, clusters_ = 0;
  bool is_fat32_ = false;

  Entry entry_;
  bool chain_ends_ = false;
  uint32_t cluster_ = 0;  // The last that was located, and its place in the chain.
  uint64_t cluster_index_ = 0;
  std::optional<uint64_t> cached_sector_;
  Sector cache_{};
};

}  // namespace barecount
