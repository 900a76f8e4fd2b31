// Where a boot's records go: the first free slot of the medium that it came from, or nowhere, with the
// reason.
#pragma once

#include "kernel/machine/save/hangs.h"
#include "kernel/machine/save/slot_writer.h"

namespace barecount {

class ResultStore {
 public:
  static constexpr uint64_t kSeldomSeconds = 600;

  ResultStore(const BootFiles& files, const Result<StickFile*>& medium, const CpuIdentity& cpu);

  // The reason to skip a step, if an earlier boot ended in it.
  Status check(const Attempt& step) const;
  // Call this once before each pass. False if a save would hold no new record, and note nothing that can
  // hang.
  bool is_worth_saving_before(const ProgressPoint& pass, std::string_view records);
  // Whether to save before a step that begins at that time.
  bool is_due(uint64_t seconds);

  // These two call the firmware. A failure of the first does not stop the run.
  void save_before(const std::optional<Attempt>& step, std::string_view records, bool has_overflowed);
  // Returns the slot's name.
  Result<std::string_view> save_at_end(std::string_view records, bool has_overflowed);

 private:
  Status save(const std::optional<Attempt>& attempt, std::string_view records, bool has_overflowed);

  const BootFiles& files_;
  uint32_t setup_ = 0;
  std::optional<SlotWriter> writer_;
  Failure why_no_writer_;
  std::optional<uint64_t> saved_at_;
  PassHistory passes_;
  size_t saved_bytes_ = 0;
  unsigned failures_in_a_row_ = 0;
};

}  // namespace barecount
