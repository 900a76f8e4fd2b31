#include "host/linux/interrupt_proof.h"

namespace barecount::under_linux {

// The two cannot be asked to agree exactly: /proc/interrupts also has those that came in ring 0.
InterruptProof prove_interrupt_event(
    const std::function<Result<InterruptTrial>(std::chrono::milliseconds)>& spin) {
  using namespace std::chrono_literals;
  constexpr double kEnoughInterrupts = 6, kLeastAgreement = 0.5;
  InterruptTrial trial{};
  double due = 0;
  for (auto time = 32ms; time <= 512ms; time *= 2) {
    const Result<InterruptTrial> spun = spin(time);
    if (!spun.ok()) return {spun.failure()};
    trial = spun.value();
    if (trial.counted > trial.around)
      return {fail("it read ", trial.counted, " while /proc/interrupts gained only ", trial.around)};
    due = static_cast<double>(trial.during) * trial.share;
    if (due >= kEnoughInterrupts && static_cast<double>(trial.counted) >= kLeastAgreement * due)
      return {Done{}};
  }
  if (due < kEnoughInterrupts) return {fail("this core takes too few interrupts to try it")};
  return {fail("it read ", trial.counted, " while /proc/interrupts gained ", trial.during),
          trial.counted == 0};
}

}  // namespace barecount::under_linux
