// Different texts in the order of their coming, with their storage inside it.
#pragma once

#include <utility>

#include "kernel/core/base/fixed_vector.h"
#include "kernel/core/base/text.h"

namespace barecount {

template <size_t kMostTexts, size_t kMostBytes>
class TextSet final : Sink {
 public:
  TextSet() = default;
  TextSet(const TextSet&) = delete;

  // Returns the set's copy of the parts, joined. Text is never cut: it is left out, and the result is empty.
  template <class... Parts>
  std::string_view add(const Parts&... parts) {
    const size_t start = used_;
    print(*this, parts...);
    const size_t end = std::exchange(used_, start);
    if (end <= kMostBytes) {
      const std::string_view text{bytes_.data() + start, end - start};
      if (const auto* const same = std::ranges::find(texts_, text); same != texts_.end()) return *same;
      if (texts_.try_push_back(text)) {
        used_ = end;
        return text;
      }
    }
    ++left_out_;
    return {};
  }

  void pop_back() {
    used_ -= texts_.back().size();
    texts_.pop_back();
  }
  void clear() {
    texts_.clear();
    used_ = left_out_ = 0;
  }

  std::span<const std::string_view> texts() const { return texts_; }
  // The calls of add that found no room.
  size_t left_out() const { return left_out_; }

 private:
  void write(std::string_view text) override {
    if (used_ + text.size() <= kMostBytes) std::ranges::copy(text, bytes_.data() + used_);
    used_ += text.size();
  }

  FixedVector<std::string_view, kMostTexts> texts_;
  std::array<char, kMostBytes> bytes_{};
  size_t used_ = 0, left_out_ = 0;
};

}  // namespace barecount
