#include "host/records/corrector.h"

#include <utility>

#include "host/model/model.h"
#include "kernel/core/study/studies.h"

namespace barecount {

void Corrector::add(const StoredRecord& record) {
  if (const auto* const machine = record.as<MachineRecord>()) {
    model_runs_.erase(std::string{record.run});
    if (is_on_model(machine->source)) model_runs_.emplace(record.run, ModelRun{record});
  }
  const auto* const count = record.as<CountRecord>();
  const Refusal* const refusal = count ? count->refusal() : nullptr;
  const std::optional<std::string> reason = count ? why_not_counted(record) : std::nullopt;
  if (!reason || (refusal && (refusal->kind == RefusalKind::Failed || refusal->reason == *reason)))
    return take(record);
  CountRecord refused = *count;
  refused.outcome = Refusal{RefusalKind::Unsupported, *reason};
  refused.caveat = {};
  refused.disturbed_total.reset();
  take(StoredRecord::of(refused, record.run));
}

// The kernel cannot tell that the model does not count an event. It just reads something.
std::optional<std::string> Corrector::why_not_counted(const StoredRecord& record) {
  const auto run = model_runs_.find(record.run);
  if (run == model_runs_.end() || !record.typed) return std::nullopt;
  const MachineRecord& cpu = *run->second.machine.as<MachineRecord>();
  std::optional<std::string> reason;
  const auto check = [&](CoreType type, std::optional<Hex> code, std::optional<Portable> meaning) {
    if (!code || reason) return;
    const auto [entry, is_new] = run->second.reasons.try_emplace({type, code->value, meaning});
    if (is_new) {
      entry->second = model::why_not_counted(
          std::string{cpu.vendor}, cpu.family.value_or(0), cpu.model.value_or(0), cpu.stepping.value_or(0),
          std::string{name_of(type)}, code->value, name_of(meaning), cpu.options);
    }
    reason = entry->second;
  };
  std::visit(
      [&]<class Record>(const Record& typed) {
        if constexpr (requires { typed.event.code; }) {
          const EventFields& event = typed.event;
          check(typed.core.type, event.code,
                std::same_as<Record, CalibrationRecord> ? find_portable(event.label) : event.meaning);
          check(typed.core.type, event.minus_code, std::nullopt);
        }
      },
      *record.typed);
  return reason;
}

void Corrector::take(const StoredRecord& record) {
  const bool is_machine = record.as<MachineRecord>(), is_end = record.as<EndRecord>();
  const auto* const error = record.as<ErrorRecord>();
  // A kernel that stops writes an error and then `end`, wherever the plan stands.
  const bool was_stopped = std::exchange(follows_error_, error && !error->line) && is_end;
  if (!inputs_.empty() && (record.run != inputs_[0].run || !record.typed || was_stopped)) finish();
  if (has_study_ && (record.as<FindingRecord>() || record.as<EffectRecord>()))
    return conclusions_.push_back(record);

  const auto* const proof = record.as<ProofRecord>();
  const auto* const pmu = record.as<PmuRecord>();
  const std::optional<unsigned> core = proof ? proof->core.number : pmu ? pmu->core.number : core_;
  if (std::exchange(core_, core) != core || is_end || (error && !conclusions_.empty())) end_core();
  if (!conclusions_.empty() || is_end || is_machine) finish();

  const auto* const count = record.as<CountRecord>();
  const auto* const calibration = record.as<CalibrationRecord>();
  const bool serves_study = record.typed && !proof && !pmu &&
                            (is_studied(*record.typed) || (count && !record.spelling("study").empty()));
  if (is_machine) {
    inputs_ = {record};
    has_gap_ = false;
  } else if (!inputs_.empty() && (serves_study || proof || pmu || (calibration && calibration->least < 0))) {
    inputs_.push_back(record);
    has_study_ |= serves_study;
  }
  if (count || !why_not_counted(record)) output_(record);
}

void Corrector::end_core() {
  // Records in a file have no numbers, so only this shows a later `read` that some are missing. Like any
  // record with no type of ours, it stops the studies.
  if (has_study_ && has_gap_)
    output_(StoredRecord::parse_serial(R"({"type":"gap"})", inputs_[0].run).value());
  if (has_study_ && !has_gap_) conclusions_ = conclude_again(inputs_, conclusions_);
  pass_on_conclusions();
  inputs_.resize(std::min<size_t>(inputs_.size(), 1));
}

void Corrector::finish() {
  pass_on_conclusions();
  inputs_.clear();
}

void Corrector::pass_on_conclusions() {
  has_study_ = false;
  for (const StoredRecord& record : std::exchange(conclusions_, {})) {
    if (!why_not_counted(record)) output_(record);
  }
}

}  // namespace barecount
