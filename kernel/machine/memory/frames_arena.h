// An Arena in physical memory. Samples get the frames that it leaves.
#pragma once

#include <utility>

#include "kernel/core/base/arena.h"
#include "kernel/machine/memory/frames.h"

namespace barecount {

class FramesArena final : public Arena {
 public:
  explicit FramesArena(const Frames& frames) : now_{frames}, saved_{frames} {}

  const Frames& unused_frames() const { return now_.frames; }
  void checkpoint() override { saved_ = now_; }
  void roll_back() override { now_ = saved_; }

 private:
  struct State {
    Frames frames;
    Range rest = {};  // Of the last block.
  };

  void* allocate(size_t bytes) override {
    const uint64_t size = round_up(bytes, kAlignment);
    if (size > now_.rest.size()) {
      const auto block = now_.frames.take_block(page_ceiling(size), kPageBytes);
      if (!block) return nullptr;
      now_.rest = {*block, *block + page_ceiling(size)};
    }
    return now_.frames.at(std::exchange(now_.rest.begin, now_.rest.begin + size));
  }

  State now_, saved_;
};

}  // namespace barecount
