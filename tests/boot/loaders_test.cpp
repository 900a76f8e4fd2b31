// `run` reaches the kernel by GRUB under each firmware, or by boot/direct.asm.
#include "host/errors.h"
#include "host/image/bundle.h"
#include "tests/support/assemble.h"
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

// The second core is found through ACPI.
Record machine_that_counts_on_two_cores(Words arguments) {
  arguments.insert(arguments.end(), {"loop", "fib.i386", "--core", "all", "-e", "instructions"});
  const Results results = run_on("hybrid", arguments);
  EXPECT_EQ(results.status, 0) << results.errors;
  EXPECT_EQ(results.all("count").size(), 2 * 2);
  for (const Record& count : results.all("count"))
    expect_samples(count, count.text("benchmark") == "loop" ? 2'000'004 : 1'419);
  return results.only("machine");
}

TEST(Loaders, TheDirectOneGivesTheMachineThatGrubGives) {
  const Record direct = machine_that_counts_on_two_cores({});
  const Record grub = machine_that_counts_on_two_cores({"--firmware", "bios"});
  for (const char* field : {"firmware", "kernel", "apic"}) EXPECT_EQ(direct.text(field), grub.text(field));
  EXPECT_EQ(direct.text("firmware"), "bios");
  EXPECT_NEAR(std::stod(direct.text("memory")), std::stod(grub.text("memory")), 4 << 20);
}

TEST(Loaders, GrubBootsFromUefi) {
  EXPECT_EQ(machine_that_counts_on_two_cores({"--firmware", "uefi"}).text("firmware"), "uefi");
}

TEST(Loaders, GrubChoosesTheI386KernelWithoutLongMode) {
  const Results results =
      run_on("k7", {"loop", "--firmware", "bios", "-e", "instructions", "--label", "a \"b\""});
  EXPECT_EQ(results.only("machine").text("label"), "a \"b\"");
  EXPECT_EQ(results.only("machine").text("kernel"), "i386");
  expect_samples(results.count("loop", "instructions"), 2'000'004);
}

TEST(Loaders, TheDirectOneTakesAsManyProgramsAsAnImage) {
  constexpr size_t kMostPrograms = 4096;
  const TemporaryFolder folder;
  const Path program = assemble(folder / "program", 64, "nop\nEXIT 0");
  Words arguments{"-e", "instructions", "-r", "1"};
  for (size_t number = 0; number < kMostPrograms; ++number) {
    arguments.push_back(std::string(40, 'p') + std::to_string(number));
    create_hard_link(program, folder / arguments.back());
  }
  // With no working counter nothing is sampled, but each file is loaded.
  const Results results = run_on("ideal,dead-counter=all", arguments, folder.path());
  const std::vector<Record> programs = results.all("program");
  EXPECT_EQ(programs.size(), kMostPrograms) << results.errors;
  const std::string hash = run_to_end({{"sha256sum", program}}, kTimeLimit).output.substr(0, 64);
  EXPECT_TRUE(std::ranges::all_of(programs, [&](const Record& each) { return each.text("hash") == hash; }));
}

TEST(Loaders, ABundleThatWouldOverwriteTheFirmwareIsRefused) {
  const TemporaryFolder folder;
  const ImageContents contents{.files = {}, .texts = {{"plan.txt", std::string(13 << 20, '#')}}};
  EXPECT_THROW(build_bundle(KernelFile{built_file("kernel64.elf")}, contents, 34 << 20, folder), InputError);
  EXPECT_NO_THROW(build_bundle(KernelFile{built_file("kernel64.elf")}, contents, 36 << 20, folder));
}

TEST(Loaders, AMissingCoreIsNotBlamedOnAPlanThatTheUserNeverSaw) {
  const Results results = run_on("ideal", {"loop", "--core", "5"});
  EXPECT_EQ(results.status, 1);
  EXPECT_TRUE(
      has(results.errors, "barecount: loop was to run on core 5, and the last core of this machine is 0"));
}

}  // namespace
}  // namespace barecount::testing
