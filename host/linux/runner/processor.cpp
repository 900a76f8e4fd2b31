#include "host/linux/runner/processor.h"

#include <cpuid.h>
#include <sched.h>

#include <bit>
#include <cstring>

#include "host/linux/runner/perf_events.h"
#include "kernel/core/cpu/bits.h"
#include "kernel/core/pmu/schedule.h"

namespace barecount::under_linux {
namespace {

constexpr const char* kTryTheModel = "`barecount linux --model NAME` needs neither a PMU nor permission";

CpuidLeaf run_cpuid(uint32_t leaf, uint32_t subleaf) {
  CpuidLeaf value;
  __cpuid_count(leaf, subleaf, value.eax, value.ebx, value.ecx, value.edx);
  return value;
}

template <class Predicate>
void run_on_cores(Predicate is_wanted) {
  cpu_set_t cores{};
  for (const unsigned core : allowed_cores()) {
    if (is_wanted(core)) CPU_SET(core, &cores);
  }
  if (CPU_COUNT(&cores) != 0) check_call(sched_setaffinity(0, sizeof cores, &cores), "move to another core");
}

std::optional<bool> switch_in(const char* path) {
  const std::string state = file_line(path);
  return state.empty() ? std::nullopt : std::optional{state != "0"};
}

std::string no_pmu(const CpuIdentity& cpu) {
  const std::string remedy = cpu.source == "vm" ? sentence("Turn on virtual performance counters in ",
                                                           cpu.hypervisor, ", or use a real PC")
                                                : "`dmesg | grep 'Performance Events'` says why";
  return sentence("no PMU: Linux has found no hardware counters. ", remedy, "; ", kTryTheModel);
}

std::string refusal(int error) {
  if (error != EACCES && error != EPERM)
    return sentence("perf_event_open fails: ", std::strerror(error), "; ", kTryTheModel);
  const std::string level = file_line("/proc/sys/kernel/perf_event_paranoid");
  if (parse_digits(level, 10) > 2U) {
    return sentence("no permission: kernel.perf_event_paranoid is ", level,
                    ". Run `sudo sysctl kernel.perf_event_paranoid=2`; ", kTryTheModel);
  }
  return sentence(
      "no permission: a container or a security module forbids perf_event_open. Grant CAP_PERFMON; ",
      kTryTheModel);
}

}  // namespace

CpuidLeaf PaperCpu::cpuid(uint32_t leaf, uint32_t subleaf) {
  for (const RecordedLeaf& known : recorded_) {
    if (known.leaf == leaf && known.subleaf == subleaf) return known.value;
  }
  return run_cpuid(leaf, subleaf);
}

bool PaperCpu::write_msr(uint32_t msr, uint64_t value) {
  msrs_[msr] = value;
  return true;
}

Processor::Processor(unsigned linux_number, std::span<const RecordedLeaf> recorded)
    : number(linux_number), io(recorded) {
  run_on_cores([this](unsigned core) { return core == number; });
  hardware_capabilities = run_cpuid(1, 0).edx;
  cpu = identify_cpu(io);
  const Result<Pmu*> driver = slot_.detect(io, cpu);
  if (driver.ok()) pmu = driver.value();
  why_no_counts = find_linux_pmu();
  if (!why_no_counts && !pmu) why_no_counts = driver.reason();
  if (why_no_counts) return;

  usable_ = pmu->description().counters;
  if (nmi_watchdog_is_on() == true) {
    constexpr CounterMask kFixedCycles = bit(kFirstFixedCounter + 1);
    usable_ &= ~((usable_ & kFixedCycles) != 0 ? kFixedCycles : std::bit_floor(usable_));
  }
  // The first Atom's event counts each interrupt twice.
  if (const auto event = pmu->resolve("interrupts"); event.ok() && cpu.uarch != Uarch::Bonnell)
    interrupts = event.value();
}

std::optional<std::string> Processor::find_linux_pmu() {
  const char* const own_name = cpu.core_type == CoreType::Efficient ? "cpu_atom" : "cpu_core";
  for (const char* name : {own_name, "cpu"}) {
    const std::string folder = sentence("/sys/bus/event_source/devices/", name);
    const auto type = parse_number(file_line(folder + "/type"));
    if (!type) continue;
    pmu_type = static_cast<uint32_t>(*type);
    linux_driver = file_line(folder + "/caps/pmu_name");
    if (!pmu && cpu.uarch == Uarch::NetBurst) {
      return "Linux's NetBurst driver numbers events in a way of its own: count with `perf stat`, and "
             "`barecount read` its output";
    }
    if (!pmu) return std::nullopt;
    const Result<ResolvedEvent> trial = pmu->resolve("instructions");
    if (!trial.ok()) return std::nullopt;
    const Descriptor own_instructions = open_event({pmu_type, trial.value().plus.code}, 0);
    if (!own_instructions.is_open()) return refusal(errno);
    if (read_event(own_instructions) != 0) return std::nullopt;
    return "no PMU that works: Linux's instruction counter stands still. Stop other users of perf, and look "
           "in `dmesg` for refused MSRs";
  }
  return no_pmu(cpu);
}

bool Processor::fits(std::span<const ResolvedEvent> events) const {
  std::vector<std::optional<Placement>> placements(events.size());
  return schedule(*pmu, usable_, events, placements) == 1 &&
         std::ranges::all_of(placements, [](const auto& placement) { return placement.has_value(); });
}

void Processor::keep_away() const {
  run_on_cores([this](unsigned core) { return core != number; });
}

const std::vector<unsigned>& allowed_cores() {
  static const std::vector<unsigned> cores = [] {
    cpu_set_t allowed{};
    check_call(sched_getaffinity(0, sizeof allowed, &allowed), "list the cores, of which there may be 1024");
    std::vector<unsigned> numbers;
    for (unsigned core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &allowed)) numbers.push_back(core);
    }
    return numbers;
  }();
  return cores;
}

std::optional<bool> nmi_watchdog_is_on() { return switch_in("/proc/sys/kernel/nmi_watchdog"); }
std::optional<bool> smt_is_on() { return switch_in("/sys/devices/system/cpu/smt/active"); }

}  // namespace barecount::under_linux
