// Memory for structures that grow while a program runs. All of it goes when the pool does.
#pragma once

#include <new>
#include <utility>

#include "kernel/core/base/ranges.h"

namespace barecount {

class PagePool {
 public:
  // Zeroed. Null when memory has run out.
  virtual void* take_page() = 0;
  virtual void give_back_page(void* page) = 0;

 protected:
  ~PagePool() = default;
};

// Objects of one type, several to a page.
template <class T>
class Slab {
 public:
  explicit Slab(PagePool& pages) : pages_(pages) {}

  // Null when memory has run out.
  T* take() {
    if (!spare_) {
      auto* const page = static_cast<T*>(pages_.take_page());
      if (!page) return nullptr;
      for (size_t index = 0; index < kPageBytes / sizeof(T); ++index) give_back(page + index);
    }
    return new (std::exchange(spare_, spare_->next)) T{};
  }

  void give_back(T* object) { spare_ = new (object) Spare{spare_}; }

 private:
  struct Spare {
    Spare* next;
  };

  PagePool& pages_;
  Spare* spare_ = nullptr;
};

}  // namespace barecount
