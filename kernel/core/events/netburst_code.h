// A NetBurst event takes two registers. Its code holds the ESCR in the high half and the CCCR in the low
// half. The CCCR's reserved bits 11:0 hold the address of the first ESCR that can take the event, since the
// ESCR select field alone does not tell. Linux's asm/perf_event_p4.h.
#pragma once

#include <cstdint>

#include "kernel/core/cpu/bits.h"

namespace barecount::netburst {

// The address of the first ESCR of each pair. Linux's MSR_P4_*_ESCR0, and MSR_P4_CRU_ESCR2.
// clang-format off
enum EscrMsr : uint32_t {
  kBsu = 0x3A0, kFsb = 0x3A2, kFirm = 0x3A4, kDac = 0x3A8, kMob = 0x3AA, kPmh = 0x3AC, kSaat = 0x3AE, kBpu = 0x3B2,
  kItlb = 0x3B6, kCru = 0x3B8, kRat = 0x3BC, kMs = 0x3C0, kTbpu = 0x3C2, kTc = 0x3C4, kAlf = 0x3CA, kCru2 = 0x3CC,
};
// clang-format on

inline constexpr uint32_t kEscrRings = 0xF, kEscrTagEnable = 0x10;
inline constexpr uint32_t kCccrEnable = 0x1000, kCccrAnyThread = 0x3'0000;

// Both threads share the registers, which have ring and interrupt bits for each.
struct ThreadBits {
  uint32_t escr_user, escr_kernel, cccr_interrupt;
};
inline constexpr ThreadBits kThreads[] = {{0x4, 0x8, 0x400'0000}, {0x1, 0x2, 0x800'0000}};

constexpr uint64_t encode(uint32_t escr_msr, uint32_t escr, uint32_t cccr) {
  return uint64_t{escr & ~kEscrRings} << 32 | (cccr & ~kCccrEnable) | kCccrAnyThread | escr_msr;
}
constexpr uint32_t escr_of(uint64_t code) { return field(code, 63, 32); }
constexpr uint32_t cccr_of(uint64_t code) { return field(code, 31, 12) << 12; }
constexpr uint32_t escr_msr_of(uint64_t code) { return field(code, 11, 0); }
constexpr uint32_t escr_event_of(uint64_t code) { return field(escr_of(code), 30, 25); }
constexpr uint32_t escr_select_of(uint64_t code) { return field(code, 15, 13); }

// These count retired uops that something else has tagged.
inline constexpr uint64_t kFrontEndEvent = encode(kCru2, 0x1000'0200, 0xA000);
inline constexpr uint64_t kExecutionEvent = encode(kCru2, 0x1800'0200, 0xA000);
inline constexpr uint64_t kReplayEvent = encode(kCru2, 0x1200'0200, 0xA000);
static_assert(escr_event_of(kReplayEvent) == 0x09 && escr_select_of(kReplayEvent) == 0x05);

// These set the tags.
inline constexpr uint64_t kTagLoads = encode(kRat, 0x0400'0400, 0x4000);
inline constexpr uint64_t kTagStores = encode(kRat, 0x0400'0800, 0x4000);
inline constexpr uint64_t kTagX87 = encode(kFirm, 0x0900'0030, 0x2000);

}  // namespace barecount::netburst
