// Follows a hypervisor into its guest and out again. AMD64 APM vol. 2, "VMRUN Instruction" and "#VMEXIT".
#pragma once

#include <cstdint>
#include <span>

#include "host/model/plugin/ring_transitions.h"

namespace barecount::model {

class WorldSwitches {
 public:
  WorldSwitches(RingCounter& user, RingCounter& kernel, const RingTransitions& transitions)
      : user_(user), kernel_(kernel), transitions_(transitions) {}

  // For a block that is being translated. The guest runs from VMRUN until the instruction after it starts,
  // and TCG never runs one translation in both worlds.
  bool is_in_guest(uint64_t start) const { return has_entered_ && start != after_vmrun_; }

  void watch_host(qemu_plugin_tb* block, std::span<const Encoding> encodings);
  // Call these after RingTransitions has had the block.
  void watch_guest_kernel(qemu_plugin_tb* block, uint64_t start);
  void watch_guest_user(qemu_plugin_tb* block, const Encoding& first);

 private:
  RingCounter &user_, &kernel_;
  const RingTransitions& transitions_;
  uint64_t after_vmrun_ = 0;
  bool has_entered_ = false, has_exited_since_user_ = false;
  int64_t uncharged_ = 0;  // VMRUNs since the guest's last block.
  int64_t* user_exits_ = user_.slot_for({Work::HostExit});
  int64_t* kernel_exits_ = kernel_.slot_for({Work::HostExit});
};

// The CPU leaves a guest at CPUID or RDPMC, so neither that nor the rest of its block retires there.
void cut_at_intercept(std::vector<Instruction>& block);

}  // namespace barecount::model
