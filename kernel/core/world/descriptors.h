// A program's file descriptors, and the open files behind them.
#pragma once

#include "kernel/core/world/file_locks.h"

namespace barecount {

inline constexpr uint32_t kMaxDescriptors = 1024;

struct OpenFile {
  FileNode* node = nullptr;
  uint32_t flags = 0;  // As open takes them.
  uint32_t descriptors = 0;
  uint64_t position = 0;  // In a folder, the number of entries that were listed.
  FileName last_listed;
  uint32_t signal = 0;  // For F_SETSIG.

  bool can_read() const;
  bool can_write() const;
  bool is_path_only() const;
};

// A descriptor is the low half of a call's argument. A failure is a negative errno.
class Descriptors {
 public:
  Descriptors(PagePool& pool, FileTree& tree) : locks(pool), files_(pool), tree_(tree) {}

  // Null if it is not open.
  OpenFile* operator[](uint64_t descriptor) const;
  // Null also if it was opened with O_PATH, which most calls refuse.
  OpenFile* usable(uint64_t descriptor) const;
  bool is_full() const { return lowest_free(0) == kMaxDescriptors; }

  // These return the new descriptor.
  int open(FileNode& node, uint32_t flags);
  int duplicate(OpenFile& file, uint32_t least, bool closes_on_exec);
  int duplicate_to(OpenFile& file, uint32_t descriptor, bool closes_on_exec);

  int close(uint64_t descriptor);
  // Of one that is open. Nothing is ever executed, but programs read the flag back.
  bool& closes_on_exec(uint64_t descriptor) { return closes_on_exec_[static_cast<uint32_t>(descriptor)]; }

  FileLocks locks;

 private:
  uint32_t lowest_free(uint32_t least) const;

  Slab<OpenFile> files_;
  FileTree& tree_;
  std::array<OpenFile*, kMaxDescriptors> open_{};
  std::array<bool, kMaxDescriptors> closes_on_exec_{};
};

}  // namespace barecount
