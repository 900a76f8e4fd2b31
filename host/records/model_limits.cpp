#include "host/records/model_limits.h"

#include "host/profile/decoded.h"
#include "host/system/strings.h"
#include "kernel/core/events/term.h"

namespace barecount {
namespace {

constexpr std::string_view kNoTime =
    "an emulator's time means nothing: `barecount linux` times it on this CPU";

// Empty unless the bytes are an instruction of an extension, and so valid on some CPU.
std::string what_it_lacks(std::string_view hex, std::optional<Width> width) {
  std::string bytes;
  for (; hex.size() >= 2; hex.remove_prefix(2))
    bytes += static_cast<char>(parse_digits(hex.substr(0, 2), 16).value_or(0));
  const auto decoded = profile::Decoded::of(as_bytes(bytes), width.value_or(Width::Bits64));
  if (!decoded || decoded->meta.isa_ext == ZYDIS_ISA_EXT_BASE) return "";
  const std::string_view extension = ZydisISAExtGetString(decoded->meta.isa_ext);
  return as_string(extension.starts_with("AVX512") ? "AVX-512" : extension, ", which `",
                   std::string_view{ZydisMnemonicGetString(decoded->mnemonic)}, "` needs");
}

}  // namespace

bool ModelLimits::rests_on_time(const StoredRecord& record) const {
  const auto* const finding = record.as<FindingRecord>();
  return finding && emulated_runs_.contains(record.run) && find_clock_event(finding->event.label);
}

void ModelLimits::apply(StoredRecord& record) {
  if (const auto* const machine = record.as<MachineRecord>()) {
    emulated_runs_.erase(std::string{record.run});
    if (is_on_model(machine->source) || machine->hypervisor == "QEMU TCG") emulated_runs_.emplace(record.run);
  }
  if (!emulated_runs_.contains(record.run)) return;

  if (const auto* const program = record.as<ProgramRecord>()) {
    const std::string lack = what_it_lacks(program->invalid_opcode, program->benchmark.width);
    invalid_opcode_ = lack.empty() ? "" : program->reason;
    if (lack.empty()) return;
    lack_ = as_string("the model lacks ", lack, ": ", program->reason);
    ProgramRecord explained = *program;
    explained.reason = lack_;
    explained.invalid_opcode = {};
    record = StoredRecord::of(explained, record.run);
    return;
  }
  const auto* const count = record.as<CountRecord>();
  if (!count) return;
  CountRecord changed = *count;
  const Refusal* const refusal = count->refusal();
  if (refusal && !invalid_opcode_.empty() && refusal->reason == invalid_opcode_) {
    changed.outcome = Refusal{refusal->kind, lack_};
  } else if (find_clock_event(count->event.label) &&
             (!refusal || (refusal->kind == RefusalKind::Unsupported && refusal->reason != kNoTime))) {
    changed.outcome = Refusal{RefusalKind::Unsupported, kNoTime};
    changed.caveat = {};
  } else if (!refusal && count->figures()->core_mhz) {
    std::get<Figures>(changed.outcome).core_mhz.reset();
  } else {
    return;
  }
  record = StoredRecord::of(changed, record.run);
}

}  // namespace barecount
