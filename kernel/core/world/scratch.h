// The bytes of the files that a program writes.
#pragma once

#include "kernel/core/base/bytes.h"
#include "kernel/core/base/page_pool.h"

namespace barecount {

inline constexpr uint64_t kMaxScratchBytes = uint64_t{256} << 20;

// The pages of one file. Those that were never written are missing, and read as zeros.
struct ScratchPages {
  static constexpr size_t kFanOut = 512;
  static constexpr uint64_t kLargestFile = kFanOut * kFanOut * kPageBytes;
  template <class T>
  using Table = std::array<T*, kFanOut>;
  using Page = std::array<uint8_t, kPageBytes>;

  Page* first = nullptr;  // So that a small file needs no tables.
  Table<Table<Page>>* tables = nullptr;
  uint32_t pages = 0;

  // From `offset` to the end of its page.
  Bytes at(uint64_t offset) const;
  bool is_hole(uint64_t offset) const;
};

class ScratchSpace {
 public:
  explicit ScratchSpace(PagePool& pool) : pool_(pool) {}

  // Returns the bytes for which there was room.
  size_t write(ScratchPages& file, uint64_t offset, Bytes bytes);
  // Makes all from `size` on read as zeros.
  void cut(ScratchPages& file, uint64_t size);

 private:
  template <class T>
  T* make(T*& page);
  template <class T>
  void drop(T*& page);
  ScratchPages::Page* make_page(ScratchPages& file, uint64_t offset);

  PagePool& pool_;
  uint64_t used_bytes_ = 0;
};

}  // namespace barecount
