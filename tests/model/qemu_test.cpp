// The model tries each QEMU as it starts, whatever its version.
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

// Runs `loop` on the real QEMU, with `script` in front of it.
Results run_through(const std::string& script) {
  const TemporaryFolder folder;
  write_file(folder / "qemu", "#!/bin/bash\n" + script + "\nexec qemu-system-x86_64 \"$@\"\n");
  permissions(folder / "qemu", std::filesystem::perms::owner_all);
  return run_on("ideal", {"loop", "-e", "instructions", "-r", "1", "--qemu", folder / "qemu"});
}

TEST(Qemu, OneThatNeverCallsThePluginGivesNoCount) {
  const Results results = run_through(R"(
      kept=()
      while (($#)); do
        if [[ $1 == -plugin ]]; then shift; else kept+=("$1"); fi
        shift
      done
      set -- "${kept[@]}")");
  EXPECT_EQ(results.status, 1);
  EXPECT_TRUE(has(results.errors, "this QEMU fails the model's test that a plugin"));
  EXPECT_TRUE(results.all("count").empty());
}

TEST(Qemu, AnUnknownVersionThatPassesTheTestCounts) {
  const Results results =
      run_through(R"([[ $1 == *-version ]] && echo 'QEMU emulator version 99.0.0' && exit)");
  expect_samples(results.count("loop", "instructions"), 1 + 2 * 1'000'000 + 3);
}

}  // namespace
}  // namespace barecount::testing
