// One run of a program under ptrace, from the stop at exec to the stop at exit.
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <optional>
#include <string>

#include "host/system/deadline.h"
#include "host/system/descriptor.h"
#include "kernel/core/engine/sample.h"
#include "kernel/core/program/call_names.h"

namespace barecount::under_linux {

struct Launch {
  const Workload& workload;
  const std::string& path;  // Of the program's file.
  World world;
  unsigned cpu;
  uint32_t hardware_capabilities;  // For AT_HWCAP.
  unsigned timeout_seconds;
  bool shows_every_call = false;  // By a stop at its return.
};

struct Stop {
  // A Request is a call that the filter has handed over.
  enum class Kind : uint8_t { Request, Marker, Return, Signal, Other, Exit };

  Kind kind = Kind::Other;
  SystemCall call = {};  // Of the first three.
  int64_t value = 0;     // Of a return.
};

// Every function throws RunError.
class Tracee {
 public:
  // Leaves the program before its first instruction. `launch` must outlive this object.
  Tracee(const Launch& launch, const Descriptor& executable);

  // Also throws when the program faults, runs out of time, or exits with a status other than 0.
  Stop run_to_stop(bool at_every_call);

  // At a request, and once: has Linux carry out this call in its place. False if that fails.
  bool substitute(const SystemCall& call);
  // Ends a request with that result.
  void answer(int64_t result);

  pid_t id() const { return child_.id; }
  int64_t stops() const { return stops_; }
  user_regs_struct registers() const;
  void set_registers(const user_regs_struct& registers);
  // As much of it as can be read.
  std::string read(uint64_t address, size_t size) const;
  std::string read_string(uint64_t address, size_t most) const;

 private:
  struct Child {
    ~Child();
    pid_t id = 0;
  };

  void start(const Descriptor& executable);
  int wait();
  int resume(bool at_every_call);
  Stop stop_in_call();

  const Launch& launch_;
  Child child_;
  std::optional<Deadline> deadline_;
  int pending_signal_ = 0;
  int64_t stops_ = 0;
  std::optional<SystemCall> entered_;
};

}  // namespace barecount::under_linux
