// AMD's counters from K7 on. Linux, arch/x86/events/amd/core.c and arch/x86/kvm/svm/pmu.c.
#include <array>

#include "host/model/events.h"
#include "host/model/pmu.h"

namespace barecount::model {
namespace {

using namespace select_bit;

enum AmdMsr : uint32_t {
  PERF_LEGACY_CTL0 = 0xC001'0000,
  PERF_LEGACY_CTR0 = 0xC001'0004,
  PERF_CTL0 = 0xC001'0200,
  PERF_CTR0 = 0xC001'0201,
  PerfCntrGlobalStatus = 0xC000'0300,
  PerfCntrGlobalCtl = 0xC000'0301,
  PerfCntrGlobalStatusClr = 0xC000'0302,
};

constexpr unsigned kWidth = 48, kLegacyCounters = 4, kMostCounters = 16;
constexpr uint32_t kFlops = 0x003, kMerge = 0xFFF;

class AmdPmu final : public Pmu {
 public:
  AmdPmu(const Cpuid& cpuid, const Options& options)
      : Pmu(cpuid.signature(), options),
        events_(cpuid.signature()),
        version_2_((cpuid.get(0x8000'0022).eax & 1) != 0),
        merges_(cpuid.signature().family >= 0x17) {
    const bool extended = (cpuid.get(0x8000'0001).ecx & kSixCounters) != 0;
    const unsigned counters = version_2_ ? field(cpuid.get(0x8000'0022).ebx, 3, 0)
                              : extended ? 6
                                         : kLegacyCounters;
    add_counters(low_bits(counters), kWidth);
    for (unsigned i = 0; i < counters; ++i) {
      if (i < kLegacyCounters) select_at_[PERF_LEGACY_CTL0 + i] = counter_at_[PERF_LEGACY_CTR0 + i] = i;
      if (extended) select_at_[PERF_CTL0 + 2 * i] = counter_at_[PERF_CTR0 + 2 * i] = i;
    }
    // Family 10h added the event's high bits, and GuestOnly and HostOnly.
    if (cpuid.signature().family >= 0x10) select_bits_ |= uint64_t{0x30F} << 32;
    if (!version_2_ || options.global_enable) global_enable_ = counter_map();
    if (options.left_running && counters > 0) {
      selects_[0] = kEnable | kUser | kKernel | 0xC0;
      global_enable_ |= 1;
      load(0, kLeftOver);
    }
  }

  std::optional<uint64_t> read_msr(uint32_t msr) const override {
    if (select_at_.contains(msr)) return selects_[select_at_.at(msr)];
    if (counter_at_.contains(msr)) return read_pmc(counter_at_.at(msr));
    if (!version_2_) return std::nullopt;
    switch (msr) {
      case PerfCntrGlobalStatus: return overflowed_;
      case PerfCntrGlobalCtl: return global_enable_;
      case PerfCntrGlobalStatusClr: return 0;
      default: return std::nullopt;
    }
  }

  bool write_msr(uint32_t msr, uint64_t value) override {
    const bool valid_global = version_2_ && (value & ~counter_map()) == 0;
    if (select_at_.contains(msr) && (value & ~select_bits_) == 0) {
      selects_[select_at_.at(msr)] = value;
    } else if (counter_at_.contains(msr)) {
      load(counter_at_.at(msr), value);
    } else if (msr == PerfCntrGlobalCtl && valid_global) {
      global_enable_ = value;
    } else if (msr == PerfCntrGlobalStatusClr && valid_global) {
      overflowed_ &= ~value;
    } else {
      return false;
    }
    return true;
  }

  std::optional<uint64_t> read_pmc(uint32_t index) const override {
    if (!has_counter(index)) return std::nullopt;
    return value(index) | (is_merged(index) ? value(index + 1) << kWidth : 0);
  }

 private:
  // An even counter borrows the next, whose low 16 bits become its top.
  bool is_merged(unsigned counter) const {
    return merges_ && counter % 2 == 0 && has_counter(counter + 1) &&
           event_number(selects_[counter + 1], true) == kMerge && (selects_[counter + 1] & kEnable) != 0;
  }

  bool is_running(unsigned counter) const override {
    return (selects_[counter] & kEnable) != 0 && (global_enable_ & bit(counter)) != 0;
  }

  // A merged pair overflows only when its top does.
  bool interrupts(unsigned counter) const override {
    return (selects_[counter] & kInterrupt) != 0 &&
           (!is_merged(counter) || (value(counter + 1) & 0xFFFF) == 0xFFFF);
  }

  Activity selection(unsigned counter) const override {
    const uint64_t select = selects_[counter];
    const bool unmerged = merges_ && event_number(select, true) == kFlops && !is_merged(counter);
    const bool wrong = unmerged || events_.is_misplaced(select, counter);
    return in_rings(wrong ? kNonsense : events_.weights(select).value_or(Tally{}), (select & kUser) != 0,
                    (select & kKernel) != 0);
  }

  void on_overflow(unsigned counter) override {
    if (is_merged(counter)) {
      load(counter + 1, value(counter + 1) + 1);
    } else {
      overflowed_ |= bit(counter);
    }
  }

  Events events_;
  bool version_2_, merges_;
  uint64_t select_bits_ = low_bits(32) & ~kAnyThread;
  uint64_t global_enable_ = 0, overflowed_ = 0;
  std::array<uint64_t, kMostCounters> selects_{};
  std::map<uint32_t, unsigned> select_at_, counter_at_;
};

}  // namespace

std::unique_ptr<Pmu> make_amd_pmu(const Cpuid& cpuid, const Options& options) {
  return std::make_unique<AmdPmu>(cpuid, options);
}

}  // namespace barecount::model
