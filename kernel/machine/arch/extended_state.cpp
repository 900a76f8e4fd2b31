#include "kernel/machine/arch/extended_state.h"

#include "kernel/core/cpu/msr.h"
#include "kernel/machine/arch/x86.h"

namespace barecount {
namespace {

// Intel SDM vol. 3A, "Control Registers".
constexpr uintptr_t kCr4Fxsave = 1 << 9, kCr4SseExceptions = 1 << 10, kCr4Xsave = 1 << 18,
                    kCr4ProtectionKeys = 1 << 22;

// Intel SDM vol. 1, "XSAVE-Supported Features and State-Component Bitmaps".
constexpr uint32_t kX87SseAvx = 0x7, kMpx = 0x18, kAvx512 = 0xE0, kPkru = 1 << 9,
                   kTileConfiguration = 1 << 17, kTileData = 1 << 18, kApx = 1 << 19;
// Linux's XFEATURE_MASK_USER_SUPPORTED.
constexpr uint32_t kLinuxComponents =
    kX87SseAvx | kMpx | kAvx512 | kPkru | kTileConfiguration | kTileData | kApx;

constexpr uint32_t kOnlyKeyZero = 0x5555'5554;  // Linux's init_pkru_value.

// An XSAVE area whose header says that every component is in its initial state. FXRSTOR reads it likewise.
struct alignas(64) InitialState {
  uint16_t x87_control = 0x037F;
  uint8_t zero[22] = {};
  uint32_t mxcsr = 0x1F80;
  uint8_t rest[4068] = {};
};
constexpr InitialState kInitialState;

}  // namespace

ExtendedState::ExtendedState(CpuIo& io, const CpuIdentity& cpu) : has_fxsave_(cpu.has(feature::kFxsr)) {
  if (cpu.has(feature::kXsave)) components_ = io.cpuid(0xD, 0).eax & kLinuxComponents;
  // Linux shows AMX in XCR0, and makes its first use fault unless the program has asked for it.
  if ((components_ & kTileData) != 0 && !(kLongMode && write_msr(io, Msr::IA32_XFD, kTileData).ok()))
    components_ &= ~(kTileConfiguration | kTileData);
  has_keys_ = kLongMode && cpu.has(feature::kPku);
  if (!has_keys_) components_ &= ~kPkru;

  write_control<4>(read_control<4>() | (has_fxsave_ ? kCr4Fxsave : 0) |
                   (cpu.has(feature::kSse) ? kCr4SseExceptions : 0) | (components_ != 0 ? kCr4Xsave : 0) |
                   (has_keys_ ? kCr4ProtectionKeys : 0));
  if (components_ != 0) asm volatile("xsetbv" : : "c"(0), "a"(components_), "d"(0));
}

// The tiles are never used, and XRSTOR might read their 8 KiB past the end of the area.
void ExtendedState::reset() const {
  asm volatile("fninit");
  if (components_ != 0) {
    asm volatile("xrstor %0" : : "m"(kInitialState), "a"(components_ & ~kTileData), "d"(0));
  } else if (has_fxsave_) {
    asm volatile("fxrstor %0" : : "m"(kInitialState));
  }
  exchange_key_rights(kOnlyKeyZero);
}

uint32_t ExtendedState::exchange_key_rights(uint32_t rights) const {
  if (!has_keys_) return 0;
  uint32_t old;
  asm volatile("rdpkru" : "=a"(old) : "c"(0) : "edx");
  asm volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
  return old;
}

}  // namespace barecount
