// Keeps lines in memory, for the stick and the screen. When it is full it drops whole lines, and says so.
#pragma once

#include <span>

#include "kernel/core/base/text.h"

namespace barecount {

class LineBuffer final : public Sink {
 public:
  // Held back for the lines that end a run.
  static constexpr size_t kReserve = 2048;

  explicit LineBuffer(std::span<char> storage) : storage_(storage) {}

  void write(std::string_view text) override;
  // `storage` must hold all that has been kept, and the reserve.
  void move_to(std::span<char> storage);
  void open_reserve();

  // Whole lines only.
  std::string_view text() const { return {storage_.data(), line_start_}; }
  bool has_overflowed() const { return has_overflowed_; }

 private:
  std::span<char> storage_;
  size_t size_ = 0, line_start_ = 0, reserve_ = kReserve;
  bool has_overflowed_ = false, is_dropping_ = false;
};

}  // namespace barecount
