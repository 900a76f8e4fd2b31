#include "host/profile/instruction.h"

#include "host/profile/decoded.h"

namespace barecount::profile {
namespace {

Instruction::Branch branch_of(const ZydisDecodedInstruction& decoded) {
  using enum Instruction::Branch;
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_JMP: return decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ? Far : Jump;
    case ZYDIS_MNEMONIC_CALL: return decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ? Far : Call;
    case ZYDIS_MNEMONIC_RET: return decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ? Far : Return;
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_SYSEXIT:
    case ZYDIS_MNEMONIC_SYSRET: return Far;
    // Zydis files XBEGIN and XEND here too, but they only begin and end a transaction.
    default:
      return decoded.meta.category == ZYDIS_CATEGORY_COND_BR && decoded.meta.isa_ext != ZYDIS_ISA_EXT_RTM
                 ? Conditional
                 : None;
  }
}

// Hints and cache maintenance have a memory operand, and an interrupt's frame goes to the kernel's stack.
bool moves_data(const ZydisDecodedInstruction& decoded) {
  switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_MPX:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_SYSCALL: return false;
    case ZYDIS_CATEGORY_INTERRUPT: return decoded.mnemonic == ZYDIS_MNEMONIC_BOUND;
    default: return decoded.mnemonic != ZYDIS_MNEMONIC_CLFLUSH;
  }
}

// Zydis reports a repeat prefix only where the manual defines it, but F2 repeats every string instruction.
bool has_repeat_prefix(const ZydisDecodedInstruction& decoded) {
  if (decoded.meta.category != ZYDIS_CATEGORY_STRINGOP && decoded.meta.category != ZYDIS_CATEGORY_IOSTRINGOP)
    return false;
  for (const auto& prefix : std::span{decoded.raw.prefixes, decoded.raw.prefix_count}) {
    if ((prefix.value & 0xFE) == 0xF2) return true;
  }
  return false;
}

}  // namespace

std::optional<Instruction> Instruction::decode(Bytes code, Width width) {
  const std::optional<Decoded> found = Decoded::of(code, width);
  if (!found) return std::nullopt;
  const Decoded& decoded = *found;

  const bool is_escape = decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
                         decoded.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && decoded.opcode >= 0xD8 &&
                         decoded.opcode <= 0xDF;
  Instruction instruction{.mnemonic = ZydisMnemonicGetString(decoded.mnemonic),
                          .length = decoded.length,
                          .branch = branch_of(decoded),
                          .is_x87 = is_escape || decoded.mnemonic == ZYDIS_MNEMONIC_FWAIT,
                          .repeats = has_repeat_prefix(decoded),
                          .targets_next = decoded.raw.imm[0].is_relative && decoded.raw.imm[0].value.u == 0};
  if (!moves_data(decoded)) return instruction;
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN) continue;
    instruction.loads |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    instruction.stores |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  }
  // Intel SDM vol. 2A, ENTER: each level past the first copies a frame pointer.
  if (decoded.mnemonic == ZYDIS_MNEMONIC_ENTER) instruction.loads = (decoded.raw.imm[1].value.u & 31) >= 2;
  // The load events of every CPU in Weaver, Terpstra and Moore (ISPASS 2013) count it.
  if (decoded.mnemonic == ZYDIS_MNEMONIC_FBSTP) instruction.loads = true;
  return instruction;
}

std::optional<int64_t> Instruction::count(Portable event, const Executions& executions) const {
  const auto each_time_if = [&](bool counts) { return counts ? executions.times : 0; };
  const int64_t accesses = executions.times - (repeats ? executions.empty : 0);
  switch (event) {
    case Portable::Instructions: return executions.times;
    case Portable::Branches: return each_time_if(branch != Branch::None);
    case Portable::Conditional: return each_time_if(branch == Branch::Conditional);
    case Portable::Taken:
      return branch == Branch::Conditional ? executions.taken : each_time_if(branch != Branch::None);
    case Portable::Far: return each_time_if(branch == Branch::Far);
    case Portable::Loads: return loads ? accesses : 0;
    case Portable::Stores: return stores ? accesses : 0;
    case Portable::FpInstructions: return each_time_if(is_x87);
    default: return std::nullopt;
  }
}

}  // namespace barecount::profile
