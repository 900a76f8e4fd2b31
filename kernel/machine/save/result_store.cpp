#include "kernel/machine/save/result_store.h"

namespace barecount {

ResultStore::ResultStore(const BootFiles& files, const Result<StickFile*>& medium, const CpuIdentity& cpu)
    : files_(files) {
  const auto& slot = files.free_slot();
  if (slot || !files.used_slot_headers().empty()) setup_ = setup_checksum(cpu, files.plan_and_programs());
  if (files.settings().saving == Saving::Off) {
    why_no_writer_ = fail("the plan says 'save off'");
  } else if (!medium.ok()) {
    why_no_writer_ = medium.failure();
  } else if (slot) {
    writer_.emplace(*medium.value(), slot->path, slot->bytes);
  } else if (files.used_slot_headers().empty()) {
    why_no_writer_ = fail(
        "the device that it booted from has no results folder with slots, or a slot is too large for this "
        "machine's memory");
  } else {
    why_no_writer_ =
        fail("the stick is full. Keep its results with barecount read, then write the image again");
  }
}

Status ResultStore::check(const Attempt& step) const {
  if (const auto hang = find_hang(files_.used_slot_headers(), setup_, step)) return *hang;
  return Done{};
}

// Each save costs UEFI at least 128 KiB of writes. Once a boot has hung, every pass is noted.
bool ResultStore::is_worth_saving_before(const ProgressPoint& pass, std::string_view records) {
  return !passes_.add(pass) || records.size() != saved_bytes_ || failures_in_a_row_ != 0 ||
         has_any_hang(files_.used_slot_headers(), setup_);
}

// A stick that is gone costs seconds each time, so after a few failures only the end tries again.
bool ResultStore::is_due(uint64_t seconds) {
  constexpr unsigned kMostFailures = 3;
  const Saving saving = files_.settings().saving;
  if (!writer_ || failures_in_a_row_ >= kMostFailures) return false;
  if (saving != Saving::Seldom) return saving == Saving::EachPass;
  if (saved_at_ && seconds - *saved_at_ < kSeldomSeconds) return false;
  saved_at_ = seconds;
  return true;
}

// Where steps go by with no save, the one that is noted need not be the one in which a boot ends.
void ResultStore::save_before(const std::optional<Attempt>& step, std::string_view records,
                              bool has_overflowed) {
  const bool notes_steps = files_.settings().saving == Saving::EachPass;
  const Status saved = save(notes_steps ? step : std::nullopt, records, has_overflowed);
  saved_bytes_ = records.size();
  failures_in_a_row_ = saved.ok() ? 0 : failures_in_a_row_ + 1;
}

Result<std::string_view> ResultStore::save_at_end(std::string_view records, bool has_overflowed) {
  // Before each pass, this wait would take longer than the run.
  if (writer_) writer_->wait_for_hotplug();
  TRY(save(std::nullopt, records, has_overflowed));
  return files_.free_slot()->path;
}

Status ResultStore::save(const std::optional<Attempt>& attempt, std::string_view records,
                         bool has_overflowed) {
  if (!writer_) return why_no_writer_;
  return writer_->save(
      {.is_free = false, .has_overflowed = has_overflowed, .setup = setup_, .attempt = attempt}, records);
}

}  // namespace barecount
