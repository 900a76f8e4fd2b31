#include "host/linux/runner/probes.h"

#include <ctime>

#include "host/linux/interrupt_proof.h"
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

}  // namespace

Status check_interrupt_event(const LinuxDriver& driver, uint64_t code, unsigned core) {
  TRY(driver.accepts(code));
  const Result<Gauge> table = interrupt_gauge(core);
  if (!table.ok()) return fail("/proc/interrupts cannot be read");
  const auto& listed = table.value().read;
  const Group event = TRY(Group::open(driver.type, {&code, 1}, 0));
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

// The event counts locked instructions that retired by way of SpecLockMap. rr's check_for_zen_speclockmap.
std::optional<bool> speclockmap_is_on(const LinuxDriver& driver) {
  constexpr uint64_t kSpecLockMapCommit = 0x0825;
  const Result<Group> event = Group::open(driver.type, {&kSpecLockMapCommit, 1}, 0);
  if (!event.ok()) return std::nullopt;
  for (int turn = 0, word = 0; turn < 100; ++turn) asm volatile("lock incl %0" : "+m"(word));
  const Result<std::vector<int64_t>> locks = event.value().read();
  return locks.ok() ? std::optional{locks.value().front() != 0} : std::nullopt;
}

}  // namespace barecount::under_linux
