// Intel SDM vol. 3A, "Memory Type Range Registers (MTRRs)".
#include "kernel/machine/platform/mtrr.h"

#include "kernel/core/cpu/msr.h"

namespace barecount {
namespace {

constexpr uint64_t kMtrrType = 0xFF, kWriteBack = 6, kMtrrEnabled = bit(11);

uint64_t msr_or_zero(CpuIo& io, Msr msr) { return io.read_msr(address_of(msr)).value_or(0); }

// Calls `visit` with each range that is in use, and whether it is write-back.
template <class Visit>
void for_each_variable_range(CpuIo& io, Visit visit) {
  const auto count = static_cast<uint8_t>(msr_or_zero(io, Msr::IA32_MTRRCAP));
  for (unsigned index = 0; index < count; ++index) {
    const uint64_t mask = msr_or_zero(io, MsrArray{Msr::IA32_MTRR_PHYSMASK0, 2}[index]);
    if (!(mask & kMtrrEnabled)) continue;
    const uint64_t base = msr_or_zero(io, MsrArray{Msr::IA32_MTRR_PHYSBASE0, 2}[index]);
    const uint64_t compared = page_floor(mask), begin = base & compared;
    const uint64_t size = compared == 0 ? UINT64_MAX : compared & -compared;
    visit(Range{begin, begin + size}, (base & kMtrrType) == kWriteBack);
  }
}

// AMD can make write-back the default from 4 GiB to the top of memory. Linux, amd_special_default_mtrr.
Range write_back_by_amd_default(CpuIo& io, const CpuIdentity& cpu) {
  constexpr uint64_t kTom2IsWriteBack = bit(21) | bit(22);
  const bool has_it = (cpu.maker == Maker::Amd || cpu.maker == Maker::Hygon) && cpu.family >= 0xF;
  if (!has_it || (msr_or_zero(io, Msr::SYSCFG) & kTom2IsWriteBack) != kTom2IsWriteBack) return {};
  return {bit(32), msr_or_zero(io, Msr::TOM2)};
}

}  // namespace

// Where ranges overlap, write-back gives way.
void keep_write_back_memory(MemoryMap& memory, CpuIo& io, const CpuIdentity& cpu) {
  const uint64_t default_type = cpu.has(feature::kMtrr) ? msr_or_zero(io, Msr::IA32_MTRR_DEF_TYPE) : 0;
  if (!(default_type & kMtrrEnabled)) return;
  MemoryMap others;
  if ((default_type & kMtrrType) != kWriteBack) {
    others = memory;
    others.remove(write_back_by_amd_default(io, cpu));
    for_each_variable_range(io, [&](Range range, bool is_write_back) {
      if (is_write_back) others.remove(range);
    });
  }
  for_each_variable_range(io, [&](Range range, bool is_write_back) {
    if (!is_write_back) others.add(range);
  });
  MemoryMap kept = memory;
  for (const Range& range : others.ranges()) kept.remove(range);
  if (!kept.ranges().empty()) memory = kept;
}

}  // namespace barecount
