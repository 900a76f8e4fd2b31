// Takes the plan through the cores that it names, one core at a time.
#pragma once

#include "kernel/core/engine/core_session.h"
#include "kernel/core/plan/boot_files.h"
#include "kernel/machine/platform/numa.h"
#include "kernel/machine/sampling/image_source.h"

namespace barecount {

class CoreTask {
 public:
  virtual void run_on(const Core& core) = 0;

 protected:
  ~CoreTask() = default;
};

class Cores {
 public:
  virtual unsigned count() const = 0;
  // False if the firmware lists no cores, so that there may be more than count().
  virtual bool knows_all() const = 0;
  // Runs `task` on that core while every other core sleeps. Core 0 is the caller's own.
  virtual Status visit(unsigned number, CoreTask& task) = 0;

 protected:
  ~Cores() = default;
};

void run_plan(const PlanContext& context, const Modules& modules, const Frames& frames, const Numa& numa,
              Cores& cores);

}  // namespace barecount
