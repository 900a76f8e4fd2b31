#include "kernel/machine/report/line_buffer.h"

namespace barecount {

void LineBuffer::write(std::string_view text) {
  if (is_dropping_) return;
  if (size_ + text.size() + reserve_ > storage_.size()) {
    has_overflowed_ = is_dropping_ = true;
    size_ = line_start_;
    return;
  }
  for (const char letter : text) {
    storage_[size_++] = letter;
    if (letter == '\n') line_start_ = size_;
  }
}

void LineBuffer::move_to(std::span<char> storage) {
  std::copy_n(storage_.data(), size_, storage.data());
  storage_ = storage;
}

void LineBuffer::open_reserve() {
  reserve_ = 0;
  is_dropping_ = false;
}

}  // namespace barecount
