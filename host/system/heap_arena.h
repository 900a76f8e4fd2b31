// An Arena for code that runs under an OS.
#pragma once

#include <memory>
#include <vector>

#include "kernel/core/base/arena.h"

namespace barecount {

class HeapArena final : public Arena {
 public:
  void checkpoint() override { kept_ = blocks_.size(); }
  void roll_back() override { blocks_.resize(kept_); }

 private:
  void* allocate(size_t bytes) override {
    return blocks_.emplace_back(new (std::nothrow) std::byte[bytes]).get();
  }

  std::vector<std::unique_ptr<std::byte[]>> blocks_;
  size_t kept_ = 0;
};

}  // namespace barecount
