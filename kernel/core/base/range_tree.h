// A set of addresses, such as the unused parts of a program's address space. Each operation takes logarithmic
// time, so that 100,000 mappings cost no more each than ten.
#pragma once

#include <cstdint>
#include <optional>

#include "kernel/core/base/page_pool.h"

namespace barecount {

class RangeTree {
 public:
  explicit RangeTree(PagePool& pool) : pool_(pool) {}

  // These fail, and change nothing, when memory has run out.
  [[nodiscard]] bool add(Range range);
  [[nodiscard]] bool remove(Range range);

  bool contains(Range range) const;
  bool overlaps(Range range) const;
  // The highest address at which `bytes` lie in the set, below `ceiling`.
  std::optional<uint64_t> highest_fit(uint64_t bytes, uint64_t ceiling) const;

 private:
  struct Node;

  bool reserve_nodes();
  Node* first_ending_after(uint64_t address) const;
  void insert(Range range);
  void erase(Node* node);

  PagePool& pool_;
  Node* root_ = nullptr;
  Node* spare_ = nullptr;
  uint32_t random_ = 1;
};

}  // namespace barecount
