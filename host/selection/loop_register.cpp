#include "host/selection/loop_register.h"

#include <set>
#include <tuple>

#include "host/profile/decoded.h"

namespace barecount {
namespace {

// A whole register, or else the base, index, scale and displacement of a place in memory.
using Place = std::tuple<ZydisRegister, ZydisRegister, int, int64_t>;
constexpr Place kR15{ZYDIS_REGISTER_R15, {}, -1, 0}, kPushed{ZYDIS_REGISTER_RSP, {}, -2, 0};

Place place_of(const ZydisDecodedOperand& operand, size_t end_of_instruction) {
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER)
    return {ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value), {}, -1, 0};
  if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return {};
  const auto& address = operand.mem;
  const auto from = static_cast<int64_t>(address.base == ZYDIS_REGISTER_RIP ? end_of_instruction : 0);
  return {address.base, address.index, address.scale + 1, from + address.disp.value};
}

}  // namespace

bool spoils_r15(std::string_view code) {
  std::set<Place> holders{kR15};  // Of the loop's count.
  for (size_t end = 0; const auto found = profile::Decoded::of(as_bytes(code.substr(end)), Width::Bits64);) {
    const profile::Decoded& decoded = *found;
    end += decoded.length;
    const auto place = [&](size_t index) {
      return index < decoded.operand_count ? place_of(decoded.operands()[index], end) : Place{};
    };
    const ZydisMnemonic mnemonic = decoded.operand_width == 64 ? decoded.mnemonic : ZYDIS_MNEMONIC_INVALID;
    std::set<Place> gained;
    const auto move = [&](const Place& to, const Place& from) {
      if (holders.contains(from)) gained.insert(to);
    };
    if (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVQ || mnemonic == ZYDIS_MNEMONIC_XCHG)
      move(place(0), place(1));
    if (mnemonic == ZYDIS_MNEMONIC_XCHG) move(place(1), place(0));
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) move(kPushed, place(0));
    if (mnemonic == ZYDIS_MNEMONIC_POP && place(0) == kR15) move(kR15, kPushed);
    for (const ZydisDecodedOperand& operand : decoded.operands()) {
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) holders.erase(place_of(operand, end));
    }
    holders.merge(gained);
  }
  return !holders.contains(kR15);
}

}  // namespace barecount
