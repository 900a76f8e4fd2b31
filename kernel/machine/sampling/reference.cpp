#include "kernel/machine/sampling/reference.h"

#include "kernel/machine/sampling/execution.h"
#include "kernel/machine/sampling/window.h"

namespace barecount {
namespace {

constexpr size_t kLongestInstruction = 15;
constexpr uint64_t kStepsBetweenProgress = 1 << 18;

// The few kinds of instruction for which one trap is not one instruction.
enum class Kind : uint8_t { Ordinary, RepeatedString, LoadsStackSegment, Rdpmc };

bool is_prefix(uint8_t byte, Width width) {
  constexpr std::string_view kPrefixes = "\x26\x2E\x36\x3E\x64\x65\x66\x67\xF0\xF2\xF3";
  return kPrefixes.find(static_cast<char>(byte)) != std::string_view::npos ||
         (width == Width::Bits64 && (byte & 0xF0) == 0x40);
}

Kind kind_at(const AddressSpace& memory, uint64_t address, Width width) {
  Text<kLongestInstruction> text;
  memory.copy_out(address, kLongestInstruction, text);
  Bytes code = as_bytes(text);
  bool repeats = false;
  for (; !code.empty() && is_prefix(code[0], width); code = code.subspan(1))
    repeats = repeats || code[0] >= 0xF2;
  if (code.empty()) return Kind::Ordinary;
  const uint8_t opcode = code[0], next = code.size() > 1 ? code[1] : 0;
  const bool is_string = opcode >= 0xA4 && opcode <= 0xAF && opcode != 0xA8 && opcode != 0xA9;
  if (repeats && is_string) return Kind::RepeatedString;
  if (opcode == 0x17 || (opcode == 0x8E && (next >> 3 & 7) == 2)) return Kind::LoadsStackSegment;
  return opcode == 0x0F && next == 0x33 ? Kind::Rdpmc : Kind::Ordinary;
}

class StepMeter final : public Meter {
 public:
  StepMeter(Ring3& core, Width width, Reporter& report, const ProgressPoint& progress)
      : core_(core), width_(width), report_(report), progress_(progress) {}

  Status start() override {
    started_at_ = instructions_;
    return Done{};
  }

  Status stop_and_add(Readings& readings) override {
    readings[0] += static_cast<int64_t>(instructions_ - started_at_);
    return Done{};
  }

  // RDPMC is left to fault, and is answered with the count of steps.
  uint32_t open_to_program() override {
    answers_rdpmc_ = true;
    return 0;
  }

  bool single_steps() const override { return true; }

  bool take(const Trap& trap, const AddressSpace& memory, Window& window) override {
    if (++steps_ % kStepsBetweenProgress == 0) {
      progress_.steps = steps_;
      report_.progress(progress_);
    }
    const Kind kind = kind_at(memory, trap.resumed_at, width_);
    if (trap.kind == Trap::Kind::Exception && kind == Kind::Rdpmc && answers_rdpmc_) {
      core_.answer_rdpmc(instructions_++);
      return true;
    }
    // A system call takes the place of its own single-step trap.
    if (trap.kind != Trap::Kind::Step && trap.kind != Trap::Kind::SystemCall) return false;
    const bool has_retired = kind != Kind::RepeatedString || trap.exception.instruction != trap.resumed_at;
    // Loading SS holds the trap back until after the next instruction.
    instructions_ += kind == Kind::LoadsStackSegment ? 2 : has_retired ? 1 : 0;
    if (kind == Kind::RepeatedString) {
      window.change_open_doses([&](Dose& dose) {
        dose.rep_iterations += trap.count_taken;
        dose.rep_instructions += has_retired ? 1 : 0;
      });
    }
    return trap.kind == Trap::Kind::Step;
  }

 private:
  Ring3& core_;
  Width width_;
  Reporter& report_;
  ProgressPoint progress_;
  uint64_t steps_ = 0, instructions_ = 0, started_at_ = 0;
  bool answers_rdpmc_ = false;
};

}  // namespace

Status take_reference(const Trial& trial, Ring3& core, const Frames& frames, Reporter& report,
                      ProgressPoint progress, Sample& sample) {
  progress.steps = 0;
  report.progress(progress);
  StepMeter meter{core, trial.program.width, report, progress};
  TRY(execute(trial, core, frames, meter, sample));
  if (sample.program_failure) return *sample.program_failure;
  for (Region& region : sample.regions) {
    region.readings[0] -= kNamedMarkerInstructions * region.dose.crossings[Crossing::Marker] +
                          kFastMarkerInstructions * region.dose.crossings[Crossing::FastMarker];
  }
  return Done{};
}

}  // namespace barecount
