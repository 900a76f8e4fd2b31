// A PagePool for the kernel's code that runs in the command.
#pragma once

#include <array>
#include <deque>

#include "kernel/core/base/page_pool.h"

namespace barecount {

class HeapPages final : public PagePool {
 public:
  void* take_page() override { return pages_.emplace_back().data(); }
  void give_back_page(void*) override {}

 private:
  std::deque<std::array<uint64_t, kPageBytes / sizeof(uint64_t)>> pages_;
};

}  // namespace barecount
