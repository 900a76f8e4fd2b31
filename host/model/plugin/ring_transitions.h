// Follows the guest between the rings, and counts what takes it across.
//
// A plugin cannot read the ring that an IRET returns to, so that is decided at the next entry to the kernel.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "host/model/plugin/ring.h"
#include "host/model/shared_state.h"

namespace barecount::model {

class RingTransitions {
 public:
  RingTransitions(SharedState& shared, RingCounter& user, RingCounter& kernel, RingCounter& ring0_program)
      : shared_(shared), user_(user), kernel_(kernel), ring0_program_(ring0_program) {}

  void watch_kernel(qemu_plugin_tb* block, std::span<const Encoding> encodings);
  void watch_user(qemu_plugin_tb* block, std::span<const Encoding> encodings);

  bool is_entry(uint64_t address) const { return std::ranges::count(shared_.entries, address) != 0; }
  // TCG never runs one translation in two rings.
  bool is_program_in_ring0() const { return is_program_in_ring0_; }
  // Of the last entry to the kernel.
  bool came_from_user() const { return came_from_user_; }

 private:
  enum class Position : uint8_t { Kernel, AfterIret, User };

  void on_iret(uint64_t address);
  void on_user();
  void on_entry(uint64_t vector);

  SharedState& shared_;
  RingCounter &user_, &kernel_, &ring0_program_;
  Position position_ = Position::Kernel;
  bool returns_to_user_ = false, came_from_user_ = false, is_program_in_ring0_ = false;
  uint64_t user_blocks_at_iret_ = 0, kernel_blocks_at_iret_ = 0;
  int64_t* reentries_ = user_.slot_for({Work::Reentry});
  int64_t* page_faults_ = user_.slot_for({Work::PageFault});
  int64_t* user_interrupts_ = user_.slot_for({Work::Interrupt});
  int64_t* kernel_interrupts_ = kernel_.slot_for({Work::Interrupt});
};

}  // namespace barecount::model
