// How portable code reaches I/O ports and the time.
#pragma once

#include <cstdint>

namespace barecount {

// No time-stamp counter runs faster than this, so a wait in these units is never too short.
inline constexpr uint64_t kMostTicksPerMillisecond = 6'000'000;

class Board {
 public:
  // `bytes` is 1, 2 or 4.
  virtual uint32_t in(uint16_t port, unsigned bytes) = 0;
  virtual void out(uint16_t port, unsigned bytes, uint32_t value) = 0;
  virtual uint64_t ticks() = 0;
  virtual void pause() {}

  // Every wait in the kernel goes through here, and so is bounded. Returns whether `is_over` came true.
  template <class Test>
  bool wait_until(Test is_over, uint64_t at_least_milliseconds) {
    const uint64_t start = ticks();
    while (!is_over()) {
      if (ticks() - start > at_least_milliseconds * kMostTicksPerMillisecond) return is_over();
      pause();
    }
    return true;
  }

 protected:
  ~Board() = default;
};

}  // namespace barecount
