// One run of a program under ptrace, from the stop at exec to the stop at exit.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "host/system/deadline.h"
#include "kernel/core/engine/sample.h"
#include "kernel/core/program/call_names.h"

namespace barecount::under_linux {

struct Launch {
  const Workload& workload;
  const std::string& path;  // Of a dynamic program, which may look for libraries beside its file.
  unsigned cpu;
  uint32_t hardware_capabilities;  // For AT_HWCAP.
  unsigned timeout_seconds;
};

struct Stop {
  enum class Kind : uint8_t { Marker, Call, Return, Signal, Other, Exit };

  Kind kind = Kind::Other;
  SystemCall call = {};  // Of a marker or a call.
  int64_t value = 0;     // Of a return.
};

// Every function throws RunError.
class Tracee {
 public:
  // Leaves the program before its first instruction, with the image's stack if it is static.
  explicit Tracee(const Launch& launch);

  // Also throws when the program faults, runs out of time, or exits with a status other than 0.
  Stop run_to_stop(bool at_every_call);

  const Program& program() const { return launch_.workload.program; }
  pid_t id() const { return child_.id; }
  // As much of it as can be read.
  std::string read(uint64_t address, size_t size) const;
  std::string read_string(uint64_t address, size_t most) const;

 private:
  struct Child {
    ~Child();
    pid_t id = 0;
  };

  void start();
  void install_stack();
  int wait();
  int resume(bool at_every_call);
  Stop stop_in_call();

  const Launch launch_;
  Child child_;
  std::optional<Deadline> deadline_;
  int pending_signal_ = 0;
};

}  // namespace barecount::under_linux
