#include "host/selection/spare_registers.h"

#include <set>

#include "host/profile/decoded.h"
#include "host/system/strings.h"

namespace barecount {
namespace {

class RegisterUse {
 public:
  // Decodes from the start and from each branch's target, since data may lie between instructions.
  void add(std::string_view code) {
    std::vector<bool> is_seen(code.size());
    for (std::vector<size_t> starts{0}; !starts.empty();) {
      const size_t start = starts.back();
      starts.pop_back();
      if (start >= code.size() || is_seen[start]) continue;
      is_seen[start] = true;
      const auto found = profile::Decoded::of(as_bytes(code.substr(start)), Width::Bits64);
      if (!found) {
        is_unknown_ = true;
        return;
      }
      const profile::Decoded& decoded = *found;
      starts.push_back(start + decoded.length);
      for (const ZydisDecodedOperand& operand : decoded.operands()) {
        if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) use({operand.reg.value});
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) use({operand.mem.base, operand.mem.index});
        if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.is_relative)
          starts.push_back(start + decoded.length + operand.imm.value.u);
      }
      add_unlisted(decoded);
    }
  }

  bool has(ZydisRegister name) const {
    return is_unknown_ || used_.contains(whole(name)) ||
           (uses_all_vectors_ && ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_XMM);
  }

  // Among AVX instructions, one of SSE may cost a change of state.
  std::string_view vector_move() const { return uses_avx_ ? "vmovq" : "movq"; }

 private:
  static ZydisRegister whole(ZydisRegister part) {
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
  }

  void use(std::initializer_list<ZydisRegister> names) {
    for (const ZydisRegister name : names) used_.insert(whole(name));
  }

  // What an instruction uses besides its operands.
  void add_unlisted(const ZydisDecodedInstruction& decoded) {
    if (decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL || decoded.mnemonic == ZYDIS_MNEMONIC_INT ||
        decoded.mnemonic == ZYDIS_MNEMONIC_VMCALL || decoded.mnemonic == ZYDIS_MNEMONIC_VMMCALL) {
      use({ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_RBX, ZYDIS_REGISTER_RCX, ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_RSI,
           ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_R8, ZYDIS_REGISTER_R9, ZYDIS_REGISTER_R10});
    }
    const std::string_view mnemonic = ZydisMnemonicGetString(decoded.mnemonic);
    uses_all_vectors_ |= mnemonic == "vzeroall" || mnemonic.find("xrstor") != std::string_view::npos;
    uses_avx_ |= decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY && mnemonic.starts_with('v');
  }

  std::set<ZydisRegister> used_;
  bool is_unknown_ = false, uses_all_vectors_ = false, uses_avx_ = false;
};

}  // namespace

HarnessPlaces find_harness_places(const std::vector<std::string>& code) {
  RegisterUse use;
  for (const std::string& section : code) use.add(section);

  // A read changes six registers, RSP must stay a stack, and R15 counts the loop.
  std::vector<std::string> spare;
  for (const ZydisRegister name :
       {ZYDIS_REGISTER_R8, ZYDIS_REGISTER_R9, ZYDIS_REGISTER_R10, ZYDIS_REGISTER_R12, ZYDIS_REGISTER_R13,
        ZYDIS_REGISTER_RBX, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_R14}) {
    if (!use.has(name)) spare.push_back(as_string("mov, ", std::string_view{ZydisRegisterGetString(name)}));
  }
  for (uint8_t number = 0; number < 16; ++number) {
    if (!use.has(ZydisRegisterEncode(ZYDIS_REGCLASS_XMM, number)))
      spare.push_back(as_string(use.vector_move(), ", xmm", unsigned{number}));
  }

  HarnessPlaces places;
  size_t taken = 0;
  const auto keep = [&](std::string_view value, bool is_needed) {
    places.directives += as_string("KEEP ", value);
    if (is_needed) {
      places.uses_memory = taken >= spare.size();
      places.directives +=
          ", " + (places.uses_memory ? as_string("mov, [barecount_kept+", 8 * taken, ']') : spare[taken]);
      ++taken;
    }
    places.directives += '\n';
  };
  keep("operand", true);
  keep("total", true);
  for (const ZydisRegister name : {ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_RCX, ZYDIS_REGISTER_RDX,
                                   ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_R11})
    keep(ZydisRegisterGetString(name), use.has(name));
  return places;
}

}  // namespace barecount
