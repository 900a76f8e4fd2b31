// P6, and architectural performance monitoring from version 1 to 6. Intel SDM vol. 3B, "Performance
// Monitoring". Which accesses fault follows Linux's arch/x86/kvm/vmx/pmu_intel.c.
#include <array>

#include "host/model/events.h"
#include "host/model/pmu.h"

namespace barecount::model {
namespace {

using namespace select_bit;

enum IntelMsr : uint32_t {
  IA32_PMC0 = 0xC1,
  MSR_TSX_FORCE_ABORT = 0x10F,
  IA32_PERFEVTSEL0 = 0x186,
  IA32_DEBUGCTL = 0x1D9,
  IA32_FIXED_CTR0 = 0x309,
  IA32_PERF_CAPABILITIES = 0x345,
  IA32_FIXED_CTR_CTRL = 0x38D,
  IA32_PERF_GLOBAL_STATUS = 0x38E,
  IA32_PERF_GLOBAL_CTRL = 0x38F,
  IA32_PERF_GLOBAL_OVF_CTRL = 0x390,
  IA32_PEBS_ENABLE = 0x3F1,
  IA32_A_PMC0 = 0x4C1,
  IA32_PMC_GP0_CTR = 0x1900,
  IA32_PMC_GP0_CFG_A = 0x1901,
  IA32_PMC_FX0_CTR = 0x1980,
};

constexpr uint64_t kFreezeInSmm = bit(12), kFullWidthWrites = bit(13);  // IA32_PERF_CAPABILITIES
constexpr uint64_t kFreezeNow = bit(14);                                // IA32_DEBUGCTL
constexpr unsigned kMostGeneral = 32, kMostFixed = 16;

class IntelPmu final : public Pmu {
 public:
  IntelPmu(const Cpuid& cpuid, const Options& options)
      : Pmu(cpuid.signature(), options),
        events_(cpuid.signature()),
        version_(field(cpuid.get(0xA).eax, 7, 0)) {
    add_own_counters(cpuid);
    add_registers(cpuid);
    if (version_ >= 2 && options.global_enable)
      controls_[IA32_PERF_GLOBAL_CTRL].value = counter_map() & low_bits(32);
    if (options.left_running) leave_running();
  }

  std::optional<uint64_t> read_msr(uint32_t msr) const override {
    if (const auto found = controls_.find(msr); found != controls_.end()) return found->second.value;
    const auto found = addresses_.find(msr);
    if (found == addresses_.end()) return std::nullopt;
    const auto [role, counter] = found->second;
    return role == Role::Select ? selects_[counter] : value(counter);
  }

  bool write_msr(uint32_t msr, uint64_t value) override {
    if (const auto found = controls_.find(msr); found != controls_.end()) {
      Control& control = found->second;
      if (!control.writable || (value & ~*control.writable) != 0) return false;
      if (msr == IA32_PERF_GLOBAL_OVF_CTRL) {
        controls_[IA32_PERF_GLOBAL_STATUS].value &= ~value;
      } else {
        control.value = value;
      }
      return true;
    }
    const auto found = addresses_.find(msr);
    if (found == addresses_.end()) return false;
    const auto [role, counter] = found->second;
    if (role == Role::Select ? (value & ~select_bits_) != 0
                             : role == Role::FullWidth && !fits(counter, value)) {
      return false;
    }
    if (role == Role::Select) {
      selects_[counter] = value;
    } else {
      load(counter, role == Role::FullWidth ? value : static_cast<uint64_t>(static_cast<int32_t>(value)));
    }
    return true;
  }

  std::optional<uint64_t> read_pmc(uint32_t index) const override {
    const uint32_t fixed = index - static_cast<uint32_t>(bit(30));
    const unsigned counter = fixed < kMostFixed ? kFirstFixed + fixed : index;
    if ((fixed >= kMostFixed && index >= kMostGeneral) || !has_counter(counter)) return std::nullopt;
    return value(counter);
  }

  bool freezes_in_smm() const override { return (controls_.at(IA32_DEBUGCTL).value & kFreezeNow) != 0; }

 private:
  enum class Role { Select, SignExtending, FullWidth };
  struct Address {
    Role role;
    unsigned counter;
  };
  struct Control {
    std::optional<uint64_t> writable;  // Nothing for a read-only register.
    uint64_t value = 0;
  };

  void add_own_counters(const Cpuid& cpuid) {
    if (version_ == 0) return add_counters(0b11, 40);
    const CpuidLeaf leaf = cpuid.get(0xA);
    uint64_t general = low_bits(field(leaf.eax, 15, 8));
    uint64_t fixed = version_ >= 2 ? low_bits(field(leaf.edx, 4, 0)) | (version_ >= 5 ? leaf.ecx : 0) : 0;
    const bool hybrid_p_core = (cpuid.get(7).edx & kHybrid) != 0 && !cpuid.signature().efficient;
    if ((cpuid.get(7, 1).eax & kPerfmonLeaf) != 0 && (cpuid.get(0x23).eax & bit(1)) != 0) {
      general = cpuid.get(0x23, 1).eax;
      fixed = cpuid.get(0x23, 1).ebx;
    } else if (hybrid_p_core && general == low_bits(6)) {
      // Alder Lake's P-cores have more than they announce.
      general = low_bits(8);
      fixed = low_bits(4);
    }
    add_counters(general & low_bits(kMostGeneral), field(leaf.eax, 23, 16));
    add_counters((fixed & low_bits(kMostFixed)) << kFirstFixed, field(leaf.edx, 12, 5));
  }

  void add_registers(const Cpuid& cpuid) {
    const bool any_thread = version_ >= 3 && (cpuid.get(0xA).edx & bit(15)) == 0;
    const uint32_t extensions = cpuid.get(0x23).ebx;
    select_bits_ = (low_bits(32) & ~(any_thread ? 0 : kAnyThread)) |
                   ((extensions & bit(0)) != 0 ? uint64_t{0xFF} << 40 : 0) |  // UMASK2
                   ((extensions & bit(1)) != 0 ? bit(36) : 0);                // EQ

    uint64_t capabilities = 0;
    if ((cpuid.get(1).ecx & kPerfCapabilities) != 0) {
      // Freezing came with Nehalem, and full-width writes with Sandy Bridge.
      const Signature signature = cpuid.signature();
      const bool westmere = signature.model == 0x2C || signature.model == 0x2E || signature.model == 0x2F;
      const bool recent = signature.family > 6 || (signature.model >= 0x2A && !westmere);
      if (generation_of(signature).counts_smis) capabilities = kFreezeInSmm | (recent ? kFullWidthWrites : 0);
      controls_[IA32_PERF_CAPABILITIES] = {std::nullopt, capabilities};
    }
    controls_[IA32_DEBUGCTL] = {low_bits(13) | ((capabilities & kFreezeInSmm) != 0 ? kFreezeNow : 0)};
    if ((cpuid.get(7).edx & kTsxForceAbort) != 0) {
      controls_[MSR_TSX_FORCE_ABORT] = {low_bits(3)};
      tsx_takes_counter_3_ = (cpuid.get(7).edx & kRtmAlwaysAbort) == 0;
    }

    for (unsigned i = 0; i < kMostGeneral; ++i) {
      if (!has_counter(i)) continue;
      // The old ranges end at eight counters.
      if (i < 8) {
        addresses_[IA32_PERFEVTSEL0 + i] = {Role::Select, i};
        addresses_[IA32_PMC0 + i] = {Role::SignExtending, i};
        if ((capabilities & kFullWidthWrites) != 0) addresses_[IA32_A_PMC0 + i] = {Role::FullWidth, i};
      }
      if (version_ >= 6) {
        addresses_[IA32_PMC_GP0_CFG_A + 4 * i] = {Role::Select, i};
        addresses_[IA32_PMC_GP0_CTR + 4 * i] = {Role::FullWidth, i};
      }
    }
    if (version_ < 2) return;

    uint64_t fixed_control_bits = 0;
    for (unsigned i = 0; i < kMostFixed; ++i) {
      if (!has_counter(kFirstFixed + i)) continue;
      addresses_[IA32_FIXED_CTR0 + i] = {Role::FullWidth, kFirstFixed + i};
      if (version_ >= 6) addresses_[IA32_PMC_FX0_CTR + 4 * i] = {Role::FullWidth, kFirstFixed + i};
      fixed_control_bits |= uint64_t{any_thread ? 0xFU : 0xBU} << 4 * i;
    }
    const uint64_t other_status_bits = ~low_bits(version_ >= 4 ? 58 : version_ == 3 ? 61 : 62);
    controls_[IA32_FIXED_CTR_CTRL] = {fixed_control_bits};
    controls_[IA32_PERF_GLOBAL_STATUS] = {std::nullopt};
    // Linux sets EN_PERF_METRICS on every hybrid P-core, without asking. The metrics are not modelled.
    const bool has_metrics = (cpuid.get(7).edx & kHybrid) != 0 && !cpuid.signature().efficient;
    controls_[IA32_PERF_GLOBAL_CTRL] = {counter_map() | (has_metrics ? bit(48) : 0)};
    controls_[IA32_PERF_GLOBAL_OVF_CTRL] = {counter_map() | other_status_bits};
    controls_[IA32_PEBS_ENABLE] = {0};
  }

  // General counter 0 counts instructions, and fixed counters 1 and 2 run as HP's firmware leaves them.
  void leave_running() {
    if (!has_counter(0)) return;
    selects_[0] = kEnable | kUser | kKernel | 0xC0;
    load(0, kLeftOver);
    if (version_ < 2) return;
    Control& fixed = controls_[IA32_FIXED_CTR_CTRL];
    fixed.value = 0x330 & fixed.writable.value_or(0);
    controls_[IA32_PERF_GLOBAL_CTRL].value |=
        (bit(0) | bit(kFirstFixed + 1) | bit(kFirstFixed + 2)) & counter_map();
  }

  // Bits 0 and 1 are the rings, and bit 3 asks for an interrupt.
  uint64_t fixed_control(unsigned counter) const {
    return controls_.at(IA32_FIXED_CTR_CTRL).value >> 4 * (counter - kFirstFixed);
  }

  bool is_running(unsigned counter) const override {
    if (version_ >= 2 && (controls_.at(IA32_PERF_GLOBAL_CTRL).value & bit(counter)) == 0) return false;
    if (counter >= kFirstFixed) return (fixed_control(counter) & 0b11) != 0;
    // P6 has one enable bit for both counters.
    return (selects_[version_ == 0 ? 0 : counter] & kEnable) != 0;
  }

  bool interrupts(unsigned counter) const override {
    return (counter >= kFirstFixed ? fixed_control(counter) & bit(3) : selects_[counter] & kInterrupt) != 0;
  }

  Activity selection(unsigned counter) const override {
    if (counter >= kFirstFixed) {
      const uint64_t rings = fixed_control(counter);
      return in_rings(counter == kFirstFixed ? counts::kInstructions : kPulse, (rings & 2) != 0,
                      (rings & 1) != 0);
    }
    const uint64_t select = selects_[counter];
    const bool taken_by_tsx =
        counter == 3 && tsx_takes_counter_3_ && (controls_.at(MSR_TSX_FORCE_ABORT).value & 1) == 0;
    const bool wrong = taken_by_tsx || events_.is_misplaced(select, counter);
    return in_rings(wrong ? kNonsense : events_.weights(select).value_or(Tally{}), (select & kUser) != 0,
                    (select & kKernel) != 0);
  }

  void on_overflow(unsigned counter) override {
    if (version_ >= 2) controls_[IA32_PERF_GLOBAL_STATUS].value |= bit(counter);
  }

  Events events_;
  unsigned version_;  // 0 is P6.
  uint64_t select_bits_ = 0;
  bool tsx_takes_counter_3_ = false;
  std::array<uint64_t, kMostGeneral> selects_{};
  std::map<uint32_t, Address> addresses_;
  std::map<uint32_t, Control> controls_;
};

}  // namespace

std::unique_ptr<Pmu> make_intel_pmu(const Cpuid& cpuid, const Options& options) {
  return std::make_unique<IntelPmu>(cpuid, options);
}

}  // namespace barecount::model
