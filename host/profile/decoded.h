// One instruction, as Zydis sees it.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <optional>
#include <span>

#include "kernel/core/program/elf.h"

namespace barecount::profile {

struct Decoded : ZydisDecodedInstruction {
  // The first in `code`. Nothing if that is invalid or cut short.
  static std::optional<Decoded> of(Bytes code, Width width) {
    const bool is_wide = width == Width::Bits64;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, is_wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
                     is_wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    Decoded decoded;
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &decoded, decoded.room.data())))
      return std::nullopt;
    return decoded;
  }

  // The hidden ones too.
  std::span<const ZydisDecodedOperand> operands() const { return std::span{room}.first(operand_count); }

  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> room;
};

}  // namespace barecount::profile
