#include "host/model/plugin/ring_transitions.h"

#include <algorithm>
#include <utility>

namespace barecount::model {
namespace {

// Compares with an opcode, with or without REX.W.
bool has_opcode(const Encoding& encoding, std::initializer_list<uint8_t> opcode) {
  const bool rex = encoding.bytes.size() > 1 && encoding.bytes[0] == 0x48;
  return std::ranges::equal(encoding.bytes.subspan(rex ? 1 : 0), opcode);
}

// TCG ends a block with each instruction that matters here.
qemu_plugin_insn* last_of(qemu_plugin_tb* block) {
  return qemu_plugin_tb_get_insn(block, qemu_plugin_tb_n_insns(block) - 1);
}

}  // namespace

void RingTransitions::watch_kernel(qemu_plugin_tb* block, std::span<const Encoding> encodings) {
  const uint64_t start = encodings.front().address;
  const Encoding& last = encodings.back();
  if (const auto* entry = std::ranges::find(shared_.entries, start); entry != shared_.entries.end())
    hooks().before(
        block, [this, vector = static_cast<uint64_t>(entry - shared_.entries.begin())] { on_entry(vector); });
  if (start == shared_.return_to_user) hooks().before(block, [this] { returns_to_user_ = true; });
  if (start == shared_.run_in_ring0 || start == shared_.back_from_ring0)
    hooks().before(block, [this, enters = start == shared_.run_in_ring0] { is_program_in_ring0_ = enters; });
  if (has_opcode(last, {0xCF}))
    hooks().before(last_of(block), [this, address = last.address] { on_iret(address); });
  if (has_opcode(last, {0x0F, 0x07}))
    hooks().before(last_of(block), [this] { position_ = Position::User; });  // SYSRET
}

// RDPMC must see the miscount of the IRET before it, which would otherwise wait for the next entry.
void RingTransitions::watch_user(qemu_plugin_tb* block, std::span<const Encoding> encodings) {
  if (has_opcode(encodings.back(), {0x0F, 0x33})) hooks().before(last_of(block), [this] { on_user(); });
}

// Under Linux an IRET goes to ring 3 only if it came by the path that returns to user mode.
void RingTransitions::on_iret(uint64_t address) {
  if (shared_.return_to_user != 0 && !std::exchange(returns_to_user_, false)) return;
  shared_.last_iret = address;
  position_ = std::exchange(shared_.next_iret_is_ours, false) ? Position::User : Position::AfterIret;
  if (is_program_in_ring0_) position_ = Position::Kernel;
  user_blocks_at_iret_ = user_.blocks_started();
  kernel_blocks_at_iret_ = kernel_.blocks_started();
}

void RingTransitions::on_user() {
  if (std::exchange(position_, Position::User) == Position::AfterIret) ++*reentries_;
}

// The last IRET went to ring 3 if ring 3 has run since, or if nothing has: an interrupt may have been
// waiting, or the first fetch may have faulted.
void RingTransitions::on_entry(uint64_t vector) {
  if (position_ == Position::AfterIret && (user_blocks_at_iret_ != user_.blocks_started() ||
                                           kernel_blocks_at_iret_ == kernel_.blocks_started())) {
    on_user();
  }
  came_from_user_ = std::exchange(position_, Position::Kernel) == Position::User;
  if (vector == SharedState::kPageFault && came_from_user_) {
    ++*page_faults_;
    user_.on_page_fault();
  } else if (vector == SharedState::kPageFault && is_program_in_ring0_) {
    ring0_program_.on_page_fault();
  } else if (vector >= SharedState::kFirstInterrupt && vector != SharedState::kInt80 &&
             vector != SharedState::kSyscall) {
    ++*(came_from_user_ ? user_interrupts_ : kernel_interrupts_);
  }
}

}  // namespace barecount::model
