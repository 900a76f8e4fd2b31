// A vector with its storage inside it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace barecount {

template <class T, size_t Capacity>
class FixedVector {
 public:
  // Returns false, and keeps nothing, when full.
  [[nodiscard]] constexpr bool try_push_back(const T& item) {
    if (full()) return false;
    items_[size_++] = item;
    return true;
  }
  // For a caller that knows there is room. To lose the item in silence would be worse than to stop.
  constexpr void push_back(const T& item) {
    if (!try_push_back(item)) __builtin_abort();
  }
  constexpr void pop_back() { --size_; }
  constexpr void erase(T* item) { size_ = static_cast<size_t>(std::copy(item + 1, end(), item) - begin()); }
  constexpr void clear() { size_ = 0; }

  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr bool full() const { return size_ == Capacity; }

  constexpr T& operator[](size_t index) { return items_[index]; }
  constexpr const T& operator[](size_t index) const { return items_[index]; }
  constexpr T& back() { return items_[size_ - 1]; }
  constexpr T* begin() { return items_.data(); }
  constexpr T* end() { return items_.data() + size_; }
  constexpr const T* begin() const { return items_.data(); }
  constexpr const T* end() const { return items_.data() + size_; }

 private:
  std::array<T, Capacity> items_{};
  size_t size_ = 0;
};

}  // namespace barecount
