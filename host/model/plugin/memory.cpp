#include "host/model/plugin/memory.h"

#include <utility>

namespace barecount::model {

void CacheModel::watch(qemu_plugin_insn* handle, const Instruction& instruction, bool in_kernel) {
  const auto on_access = [](unsigned, uint32_t info, uint64_t address, void* data) {
    const Slots& slots = *static_cast<const Slots*>(data);
    const bool is_load = !qemu_plugin_mem_is_store(info);
    const uint64_t last_byte = address + (uint64_t{1} << qemu_plugin_mem_size_shift(info)) - 1;
    for (uint64_t line = address >> kLineBits; line <= last_byte >> kLineBits; ++line) {
      slots.memory.translate(slots, line << kLineBits, is_load);
      slots.memory.access(slots, line, is_load);
    }
  };
  if (instruction.effect == CacheEffect::EmptiesCaches) {
    hooks().before(handle, [this] { l1d_ = {}; });
  } else if (instruction.effect == CacheEffect::EmptiesTlb) {
    hooks().before(handle, [this] { tlbs_ = {}; });
  } else if (instruction.can_fault && !instruction.is_branch && !(in_kernel && instruction.is_rep)) {
    // A branch's callback would outlive it, and see the pushes of an interrupt. Following the kernel as it
    // clears pages would take most of a sample's time.
    qemu_plugin_register_vcpu_mem_cb(handle, on_access, QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_RW,
                                     in_kernel ? &kernel_ : &user_);
  }
}

// A walk reads its last entry through the L1D, and finds the upper levels in the paging-structure caches.
void CacheModel::translate(const Slots& slots, uint64_t address, bool is_load) {
  constexpr uint64_t kEntriesInLine = 8;
  for (size_t size = 0; size < kPageBits.size(); ++size) {
    const uint64_t page = address >> kPageBits[size];
    if (!tlbs_[size].fetch(page) || kPageBits[size] != shared_.page_bits) continue;
    ++*slots.walk;
    if (is_load) ++*slots.load_walk;
    const uint64_t line_of_no_address = (size + 1) << (64 - kLineBits) | page / kEntriesInLine;
    if (l1d_.fetch(line_of_no_address)) ++*slots.walker_fill;
  }
}

// Loads from two lines in ascending order fetch the third, unless that lies in the next 4 KiB.
void CacheModel::access(const Slots& slots, uint64_t line, bool is_load) {
  constexpr uint64_t kLinesInPage = 4096 >> kLineBits;
  if (l1d_.fetch(line)) {
    ++*slots.demand_fill;
    if (is_load) ++*slots.load_miss;
  }
  const bool ascends = is_load && std::exchange(last_loaded_line_, line) + 1 == line;
  if (ascends && shared_.prefetches && (line + 1) % kLinesInPage != 0 && l1d_.fetch(line + 1))
    ++*slots.prefetch_fill;
}

}  // namespace barecount::model
