#include "host/linux/runner/probes.h"

#include <ctime>

#include "host/linux/runner/gauges.h"
#include "host/linux/runner/perf_events.h"

namespace barecount::under_linux {
namespace {

// Returns the share of that time in which the runner had its core.
double spin_for(std::chrono::milliseconds time) {
  using std::chrono::steady_clock;
  const std::clock_t used = std::clock();
  const steady_clock::time_point start = steady_clock::now();
  // With some clock sources a reading is a system call, so they are kept far apart.
  while (steady_clock::now() - start < time) {
    for (unsigned turn = 0; turn < 100'000; ++turn) asm volatile("");
  }
  const std::chrono::duration<double> elapsed = steady_clock::now() - start;
  return std::min(1.0, static_cast<double>(std::clock() - used) / CLOCKS_PER_SEC / elapsed.count());
}

constexpr int kLocks = 100;

// What the event reads around kLocks locked instructions, or 0 if Linux refuses it.
int64_t count_locks(const LinuxDriver& driver, uint64_t code) {
  const Result<Group> event = Group::open(driver.type, {&code, 1}, 0);
  if (!event.ok()) return 0;
  for (int turn = 0, word = 0; turn < kLocks; ++turn) asm volatile("lock incl %0" : "+m"(word));
  const Result<std::vector<int64_t>> locks = event.value().read();
  return locks.ok() ? locks.value().front() : 0;
}

}  // namespace

InterruptProof check_interrupt_event(const LinuxDriver& driver, uint64_t code, unsigned core) {
  if (const Status accepted = driver.accepts(code); !accepted.ok()) return {accepted};
  const Result<Gauge> table = interrupt_gauge(core);
  if (!table.ok()) return {fail("/proc/interrupts cannot be read")};
  const auto& listed = table.value().read;
  const Result<Group> opened = Group::open(driver.type, {&code, 1}, 0);
  if (!opened.ok()) return {opened.failure()};
  const Group& event = opened.value();
  return prove_interrupt_event([&](std::chrono::milliseconds time) -> Result<InterruptTrial> {
    const int64_t around = TRY(listed()), counted = TRY(event.read()).front(), during = TRY(listed());
    InterruptTrial trial{};
    trial.share = spin_for(time);
    trial.during = TRY(listed()) - during;
    trial.counted = TRY(event.read()).front() - counted;
    trial.around = TRY(listed()) - around;
    return trial;
  });
}

// Event 0x25 counts locked instructions: unit mask 8 those that retired by way of SpecLockMap, as in rr's
// check_for_zen_speclockmap, and masks 2 and 4 the other cacheable ones. An event that a hypervisor filters
// also reads 0, so SpecLockMap is off only if the locks show among those others.
std::optional<bool> speclockmap_is_on(const LinuxDriver& driver) {
  constexpr uint64_t kSpecLockMapCommit = 0x0825, kOtherLocks = 0x0625;
  if (count_locks(driver, kSpecLockMapCommit) != 0) return true;
  return count_locks(driver, kOtherLocks) >= kLocks ? std::optional{false} : std::nullopt;
}

}  // namespace barecount::under_linux
