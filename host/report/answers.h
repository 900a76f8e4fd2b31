// Gathers what a run's answers are made of.
#pragma once

#include "host/records/stored_record.h"
#include "host/system/heap_arena.h"
#include "kernel/core/answer/findings.h"

namespace barecount {

// The findings of one run, with their memory.
class RunFindings {
 public:
  void add(const StoredRecord& record);
  // After the last record.
  const Findings& finish();

 private:
  HeapArena arena_;
  Findings findings_{arena_};
};

}  // namespace barecount
