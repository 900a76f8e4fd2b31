// Memory that is taken piece by piece and given back all at once. No destructor runs.
#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <type_traits>

#include "kernel/core/base/result.h"

namespace barecount {

class Arena {
 public:
  static constexpr size_t kAlignment = 16;

  template <class T>
  Result<std::span<T>> take(size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    if (count == 0) return std::span<T>{};
    constexpr size_t kBytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may well be a pointer.
    auto* const items = static_cast<T*>(count <= SIZE_MAX / 2 / kBytes ? allocate(count * kBytes) : nullptr);
    if (!items) return fail("this machine's memory cannot hold so many samples: ask for fewer");
    for (size_t index = 0; index < count; ++index) new (items + index) T{};
    return std::span<T>{items, count};
  }

  template <class T>
  Result<T*> keep(const T& value) {
    return &(TRY(take<T>(1)).front() = value);
  }

  // roll_back() gives back all that was taken since the last checkpoint().
  virtual void checkpoint() = 0;
  virtual void roll_back() = 0;

 protected:
  // Null when memory has run out.
  virtual void* allocate(size_t bytes) = 0;
  ~Arena() = default;
};

}  // namespace barecount
