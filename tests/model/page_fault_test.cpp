// An instruction that faults and is retried retires once. The kernel is demand_paging.asm.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstring>
#include <future>
#include <thread>

#include "host/model/model.h"
#include "host/qemu/machine.h"
#include "tests/support/assemble.h"
#include "tests/support/command.h"

namespace barecount::testing {
namespace {

struct Readings {
  uint32_t instructions, branches, loads, stores, page_faults, refusals;
};

Readings boot(const std::string& cpu, const std::string& program) {
  const TemporaryFolder folder;
  const Path kernel =
      assemble(folder / "kernel", 32, read_text("tests/model/demand_paging.asm") + program + "\nFINISH",
               {"-Ttext=0xC0100000"});
  model::Model model{model::find_profile(cpu), built_file("model.so"), KernelFile{kernel}, folder.path()};
  const Words qemu =
      bare_qemu_command("qemu-system-x86_64",
                        {{"-kernel", kernel, "-debugcon", "stdio", "-device", "isa-debug-exit,iobase=0xf4"},
                         model.qemu_arguments()});

  std::packaged_task<void(std::stop_token)> serve{[&](const std::stop_token& stop) { model.serve(stop); }};
  std::future<void> served = serve.get_future();
  std::jthread server{std::move(serve)};
  const Finished finished = run_to_end({qemu}, std::chrono::seconds{120});
  server.request_stop();
  served.get();

  Readings readings{};
  if (finished.output.size() != sizeof readings) throw std::runtime_error{"no readings: " + finished.errors};
  std::memcpy(&readings, finished.output.data(), sizeof readings);
  return readings;
}

// The counts leave FINISH out.
void expect_counts(const std::string& program, uint32_t instructions, uint32_t branches, uint32_t loads,
                   uint32_t stores, uint32_t least_faults) {
  const Readings readings = boot("zen2,miscounts=off", program);
  EXPECT_EQ(readings.instructions, instructions + 1);
  EXPECT_EQ(readings.branches, branches + 1);
  EXPECT_EQ(readings.loads, loads);
  EXPECT_EQ(readings.stores, stores);
  EXPECT_GE(readings.page_faults, least_faults);
}

TEST(ModelPageFaults, InTheMiddleOfABlock) {
  expect_counts(R"(
    mov esi, DATA
    mov edi, DATA + 0x1000
    movsd                       ; Faults twice.
    inc dword [DATA + 0x2FFE]   ; So does this, across two pages.
    mov eax, [DATA + 0x4000])",
                5, 0, 3, 2, 5);
}

TEST(ModelPageFaults, InARep) {
  expect_counts("mov esi, DATA\n mov edi, DATA + 0x10800\n mov ecx, 0x8000\n rep movsb", 4, 0, 1, 1, 8 + 9);
}

TEST(ModelPageFaults, InABranchAndAtItsTarget) {
  expect_counts(R"(
    call far_away               ; Faults on the stack, and then at its target.
    mov esp, DATA + 0x1008
    push LOW(done)
    times 3 push LOW(again)
    FORGET_PAGES
    again: ret                  ; Runs four times, and faults on the first and the third.
    align 4096
    far_away: FORGET_PAGES
    ret
    align 4096
    done:)",
                1 + 2 + 6 + 4, 1 + 2 + 1 + 4, 1 + 4, 1 + 4, 8);
}

// TCG ends a block when its buffer is full, and at the latest after 512 instructions.
TEST(ModelPageFaults, AtTheEndOfALongBlock) {
  constexpr uint32_t kLengths = 512;
  std::string program;
  for (uint32_t nops = 0; nops < kLengths; ++nops) {
    program +=
        fmt::format("jmp at{0}\n align 1024\n at{0}: FORGET_PAGES\n times {0} nop\n mov [DATA], eax\n", nops);
  }
  expect_counts(program, 3 * kLengths + kLengths * (kLengths - 1) / 2, 2 * kLengths, 0, kLengths,
                2 * kLengths);
}

TEST(ModelPageFaults, AtTheEndOfAPage) {
  std::string program;
  for (int room = 1; room <= 30; ++room) {
    program += fmt::format(
        "jmp at{0}\n align 4096\n times 4096 - {0} int3\n"
        "at{0}: mov [DATA + {0} * 8192], eax\n add eax, [DATA + {0} * 8192 + 4096]\n add eax, 1000\n",
        room);
  }
  expect_counts(program, 30 * 4, 30, 30, 30, 30 * 3);
}

TEST(ModelPageFaults, EachReturnFromOneIsMiscountedEvenWithNoProgress) {
  const Readings readings = boot("zen2", "inc dword [DATA + 0xFFE]");
  ASSERT_EQ(readings.page_faults, 3) << "the first fetch, and two pages of data";
  EXPECT_EQ(readings.instructions, 2 + 1 + 3) << "the program, the entry and the faults";
  EXPECT_EQ(readings.branches, 1 + 1 + 3);
  EXPECT_EQ(readings.refusals, 1) << "a 32-bit #GP, whose return stays in ring 0";
}

}  // namespace
}  // namespace barecount::testing
