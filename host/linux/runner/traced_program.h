// One run of a program in the world that was chosen for it.
#pragma once

#include <memory>

#include "host/linux/runner/image_world.h"

namespace barecount::under_linux {

// Every function throws RunError.
class TracedProgram {
 public:
  // Leaves the program before its first instruction.
  explicit TracedProgram(const Launch& launch);

  // Never gives a Request. Also throws when the program faults, runs out of time, or exits with a status
  // other than 0.
  Stop run_to_stop();

  const Launch& launch() const { return launch_; }
  const Tracee& tracee() const { return tracee_; }

 private:
  Stop run_in_image_world();

  const Launch launch_;
  std::optional<Program> loader_;
  Tracee tracee_;
  std::unique_ptr<ImageWorld> image_world_;
  std::optional<Stop> return_;  // From the call that has just been served.
};

}  // namespace barecount::under_linux
