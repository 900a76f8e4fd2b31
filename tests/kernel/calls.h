// A loaded program whose system calls a test makes.
#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>

#include "kernel/core/world/process.h"
#include "kernel/machine/memory/address_space.h"
#include "tests/kernel/elf_file.h"
#include "tests/kernel/fake_memory.h"

namespace barecount {

// The results are those of Linux's manual pages.
class Calls : public ::testing::Test, ThreadRegisters {
 protected:
  explicit Calls(PagePolicy policy = {}, size_t bytes = 16 << 20)
      : memory_(bytes), space_(memory_.frames(), memory_.four_levels(), policy) {}

  static constexpr uint64_t kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS, kReadWrite = PROT_READ | PROT_WRITE;
  static constexpr int64_t kMappingBase = 0x7FFF'F7FF'F000;

  void SetUp() override {
    ASSERT_TRUE(space_.load(file_.parse().value()).ok());
    ASSERT_TRUE(process_.start(inputs_, "program").ok());
  }
  void set_segment_base(bool, uint64_t base) override { segment_base_ = base; }
  void set_thread_slot(unsigned, uint32_t base) override { segment_base_ = base; }

  int64_t call(uint64_t number, std::array<uint64_t, 6> arguments) {
    return serve_system_call({Width::Bits64, number, arguments}, process_).value;
  }
  uint64_t map(uint64_t bytes, uint64_t protection = kReadWrite) {
    return static_cast<uint64_t>(call(9, {0, bytes, protection, kAnonymous}));
  }

  FakeMemory memory_;
  ElfFile file_;
  AddressSpace space_;
  Inputs inputs_;
  Transcript transcript_;
  ProcessState process_{space_, *this, &transcript_};
  uint64_t segment_base_ = 0;
};

}  // namespace barecount
