#include "kernel/machine/sampling/trace.h"

#include "kernel/machine/sampling/execution.h"

namespace barecount {
namespace {

constexpr size_t kLongestInstruction = 15;
constexpr uint64_t kStepsBetweenProgress = 1 << 18;

// The few kinds of instruction for which one trap is not one instruction.
struct TracedInstruction {
  enum class Kind : uint8_t { Ordinary, RepeatedString, Rdpmc, MayHoldTrapBack };

  Kind kind = Kind::Ordinary;
  size_t length = 0;  // Of the last kind.
  bool writes_ecx = false;
};

bool is_prefix(uint8_t byte, Width width) {
  constexpr std::string_view kPrefixes = "\x26\x2E\x36\x3E\x64\x65\x66\x67\xF0\xF2\xF3";
  return kPrefixes.find(static_cast<char>(byte)) != std::string_view::npos ||
         (width == Width::Bits64 && (byte & 0xF0) == 0x40);
}

// ModR/M, SIB and displacement. Intel SDM vol. 2A, "Addressing-Mode Encoding of ModR/M and SIB Bytes".
size_t operand_bytes(uint8_t modrm, uint8_t sib, bool has_16_bit_address) {
  const unsigned mode = modrm >> 6, base = modrm & 7;
  if (mode == 3) return 1;
  if (has_16_bit_address) return 1 + (mode == 0 && base == 6 ? 2 : mode);
  const bool has_sib = base == 4, has_no_base = mode == 0 && (has_sib ? sib & 7U : base) == 5;
  return (has_sib ? 2 : 1) + (mode == 2 || has_no_base ? 4 : mode);
}

// Loading SS holds the trap back until after the next instruction, though not always twice in a row. An
// emulator or a hypervisor may do so for LSS too, and for an instruction that it carries out itself.
TracedInstruction decode(const AddressSpace& memory, uint64_t address, Width width) {
  using enum TracedInstruction::Kind;
  FirstBytes<kLongestInstruction> text;
  memory.copy_out(address, kLongestInstruction, text);
  const Bytes code = as_bytes(text);
  size_t start = 0;
  bool repeats = false, has_16_bit_address = false;
  for (; start < code.size() && is_prefix(code[start], width); ++start) {
    repeats |= code[start] >= 0xF2;
    has_16_bit_address |= code[start] == 0x67 && width == Width::Bits32;
  }
  const auto byte = [&](size_t index) -> uint8_t {
    return start + index < code.size() ? code[start + index] : 0;
  };
  const auto with_operand = [&](size_t opcode_bytes) {
    return start + opcode_bytes +
           operand_bytes(byte(opcode_bytes), byte(opcode_bytes + 1), has_16_bit_address);
  };
  const uint8_t opcode = byte(0);
  if (repeats && opcode >= 0xA4 && opcode <= 0xAF && opcode != 0xA8 && opcode != 0xA9)
    return {RepeatedString};
  if (opcode == 0x17 || (repeats && opcode == 0x90)) return {MayHoldTrapBack, start + 1};    // POP SS, PAUSE
  if (opcode == 0x8E && (byte(1) >> 3 & 7) == 2) return {MayHoldTrapBack, with_operand(1)};  // MOV SS
  if (opcode != 0x0F) return {};
  if (byte(1) == 0x33) return {Rdpmc};
  if (byte(1) == 0xB2) return {MayHoldTrapBack, with_operand(2), (byte(2) >> 3 & 7) == 1};  // LSS
  if (byte(1) == 0xA2 || byte(1) == 0x31)
    return {MayHoldTrapBack, start + 2, byte(1) == 0xA2};                             // CPUID, RDTSC
  if (byte(1) == 0x01 && byte(2) == 0xF9) return {MayHoldTrapBack, start + 3, true};  // RDTSCP
  return {};
}

class TraceMeter final : public Meter {
 public:
  TraceMeter(Ring3& core, const Workload& workload, bool single_steps, ProgressObserver& observer)
      : core_(core),
        width_(workload.program.width),
        single_steps_(single_steps),
        observer_(observer),
        point_{.benchmark = workload.name,
               .events = Text<120>::of(single_steps ? "single-stepping" : "checking its fast regions"),
               .steps = 0} {
    observer_.progress(point_);
  }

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

  bool single_steps() const override { return single_steps_; }

  bool take(const Trap& trap, const AddressSpace& memory, Window& window) override {
    using enum TracedInstruction::Kind;
    if (++*point_.steps % kStepsBetweenProgress == 0) observer_.progress(point_);
    const uint64_t address = single_steps_ ? count_untrapped(trap, memory) : trap.exception.instruction;
    const TracedInstruction::Kind kind = decode(memory, address, width_).kind;
    if (trap.kind == Trap::Kind::Exception && kind == Rdpmc && answers_rdpmc_) {
      window.note_reentries();
      core_.answer_rdpmc(instructions_++);
      return true;
    }
    // A system call takes the place of its own single-step trap.
    if (!single_steps_ || (trap.kind != Trap::Kind::Step && trap.kind != Trap::Kind::SystemCall))
      return false;
    const bool has_retired = kind != RepeatedString || trap.exception.instruction != address;
    instructions_ += has_retired ? 1 : 0;
    if (kind == RepeatedString) {
      window.change_open_regions([&](Region& region) {
        region.rep_iterations += trap.count_taken;
        region.rep_instructions += has_retired ? 1 : 0;
      });
    }
    return trap.kind == Trap::Kind::Step;
  }

 private:
  // Counts the instructions that have held the trap back. Returns the address of the one that gave it.
  uint64_t count_untrapped(const Trap& trap, const AddressSpace& memory) {
    // A repeated string instruction or a LOOP can end where it began, but changes ECX.
    bool ecx_is_explained = trap.count_taken == 0;
    for (uint64_t address = trap.resumed_at;; ++instructions_) {
      const TracedInstruction instruction = decode(memory, address, width_);
      const uint64_t next = address + instruction.length;
      ecx_is_explained |= instruction.writes_ecx;
      const bool gave_it = trap.kind == Trap::Kind::Step
                               ? trap.exception.instruction == next && ecx_is_explained
                               : trap.exception.instruction == address;
      if (instruction.kind != TracedInstruction::Kind::MayHoldTrapBack || gave_it) return address;
      address = next;
    }
  }

  Ring3& core_;
  Width width_;
  bool single_steps_;
  ProgressObserver& observer_;
  ProgressPoint point_;
  uint64_t instructions_ = 0, started_at_ = 0;
  bool answers_rdpmc_ = false;
};

}  // namespace

Status run_traced(const Workload& workload, const SampleMachine& machine, bool single_steps,
                  ProgressObserver& observer, Sample& sample) {
  TraceMeter meter{machine.core, workload, single_steps, observer};
  return execute(workload, machine, meter, sample);
}

}  // namespace barecount
