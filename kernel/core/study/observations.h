// The results that studies keep until the plan has run.
#pragma once

#include <optional>

#include "kernel/core/engine/benchmark.h"

namespace barecount {

struct Observation {
  Run run;
  std::optional<Benchmark> benchmark;
  Observation* next = nullptr;
};

class Observations {
 public:
  void add(Observation& observation) {
    (last_ ? last_->next : first_) = &observation;
    last_ = &observation;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Observation* each = first_; each; each = each->next) visit(*each->benchmark);
  }

  template <class Visit>
  void for_each(Study study, Visit visit) const {
    for_each([&](const Benchmark& benchmark) {
      if (benchmark.run.settings.study == study) visit(benchmark);
    });
  }

  const Benchmark* first(Study study) const {
    const Benchmark* found = nullptr;
    for_each(study, [&](const Benchmark& benchmark) { found = found ? found : &benchmark; });
    return found;
  }

 private:
  Observation* first_ = nullptr;
  Observation* last_ = nullptr;
};

// The count of that event, if it has samples.
inline const Count* measured_count(const Benchmark& benchmark, std::string_view item) {
  for (const Count& count : benchmark.counts) {
    if (count.item == item && !count.samples.empty()) return &count;
  }
  return nullptr;
}

}  // namespace barecount
