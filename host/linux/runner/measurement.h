// All the samples of one program on one core.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/linux/runner/gauges.h"
#include "host/linux/runner/processor.h"
#include "host/linux/runner/regions.h"
#include "host/linux/runner/rehearsal.h"
#include "kernel/core/engine/count.h"
#include "kernel/machine/report/facts.h"

namespace barecount::under_linux {

// One number for each sample, and where they came from.
struct Series {
  std::vector<int64_t> samples;
  Gauge source;
  std::string_view gate = {};  // Of system calls.
};

// One event in one region.
struct Outcome {
  Series raw;
  std::vector<int64_t> named_markers;
  std::map<std::string_view, Series> doses;
};

struct Tallied {
  std::string_view item;  // Of an event list.
  bool is_software = false;
  std::optional<ResolvedEvent> event = {};
  std::vector<Outcome> outcomes = {};   // One for each region.
  std::optional<Verdict> refusal = {};  // Unsupported or Failed.
  std::string reason = {};
};

class Measurement {
 public:
  using OnProgress = std::function<void(const ProgressPoint&)>;

  Measurement(Processor& core, const Launch& program, std::string_view hardware_events,
              std::string_view software_events);
  void run(const OnProgress& on_progress);

  Processor& processor;
  const Launch& launch;
  Rehearsal rehearsal;
  std::vector<Tallied> events;
  std::optional<std::string> failure;  // The program's.

 private:
  struct Pass {
    std::vector<Tallied*> members;
    bool with_interrupts = true;
  };

  void resolve(Tallied& tallied) const;
  bool fits(const Pass& pass) const;
  std::vector<Pass> plan_passes();
  void run_passes(const OnProgress& on_progress);
  void take_sample(const Pass& pass);
  void add_rehearsed_calls(Outcome& outcome, const RehearsedRegion& region) const;
  void refuse_undecided(Verdict why, const std::string& reason);
};

}  // namespace barecount::under_linux
