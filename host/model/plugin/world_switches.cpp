#include "host/model/plugin/world_switches.h"

#include <algorithm>
#include <array>
#include <utility>

namespace barecount::model {

void WorldSwitches::watch_host(qemu_plugin_tb* block, std::span<const Encoding> encodings) {
  constexpr std::array<uint8_t, 3> kVmrun{0x0F, 0x01, 0xD8};
  if (encodings.front().address == after_vmrun_) hooks().before(block, [this] { has_entered_ = false; });
  if (!std::ranges::equal(encodings.back().bytes, kVmrun)) return;
  after_vmrun_ = encodings.back().address + kVmrun.size();
  hooks().before(qemu_plugin_tb_get_insn(block, encodings.size() - 1), [this] {
    has_entered_ = has_exited_since_user_ = true;
    ++uncharged_;
  });
}

// A VMRUN that injects an event resumes in the ring that the event interrupts.
void WorldSwitches::watch_guest_kernel(qemu_plugin_tb* block, uint64_t start) {
  hooks().before(block, [this, is_entry = transitions_.is_entry(start)] {
    *(is_entry && transitions_.came_from_user() ? user_exits_ : kernel_exits_) +=
        std::exchange(uncharged_, 0);
  });
}

// A plugin cannot see why the guest left. If it starts an instruction again, that was a nested page fault.
void WorldSwitches::watch_guest_user(qemu_plugin_tb* block, const Encoding& first) {
  hooks().before(block, [this, start = first.host_address] {
    if (!std::exchange(has_exited_since_user_, false)) return;
    *user_exits_ += std::exchange(uncharged_, 0);
    if (user_.last_started() == start) user_.on_page_fault();
  });
}

void cut_at_intercept(std::vector<Instruction>& block) {
  const auto intercepted = std::ranges::find_if(block, &Instruction::is_intercepted);
  if (intercepted == block.end()) return;
  *intercepted = {.work = {}, .repeated = {}, .can_fault = false};
  block.erase(intercepted + 1, block.end());
}

}  // namespace barecount::model
