// A folder of inputs, and the ways to run a program there: natively, on the image and in the Linux runner.
#pragma once

#include "host/system/strings.h"
#include "tests/programs/compile.h"
#include "tests/support/expect.h"

namespace barecount::testing {

inline const std::string kCrossGcc = "x86_64-linux-gnu-gcc";

class ProgramWorld : public ::testing::Test {
 protected:
  void SetUp() override {
#ifndef __x86_64__
    GTEST_SKIP() << "this machine cannot run x86 programs";
#endif
    create_directories(folder_ / "given/empty");
    write_file(folder_ / "given/book", "one line\nand another\n");
    create_symlink("book", folder_ / "given/link");
  }

  // In a copy of the folder, since the program may write there.
  std::string under_linux(const std::string& command) const {
    const TemporaryFolder scratch;
    copy(folder_.path(), scratch.path(),
         std::filesystem::copy_options::recursive | std::filesystem::copy_options::copy_symlinks);
    const Finished run =
        run_to_end({{"sh", "-c", "env -i " + command + " 2>&1"}, {}, scratch.path()}, kTimeLimit);
    EXPECT_EQ(run.status, 0) << run.output;
    return run.output;
  }

  Results on_image(Words arguments, const std::string& cpu = "skylake") const {
    arguments.insert(arguments.begin(), {"-e", "instructions"});
    return run_on(cpu, arguments, folder_.path());
  }
  Results in_runner(Words arguments) const {
    arguments.insert(arguments.begin(), {"-e", "page-faults", "--world", "image"});
    return results_of("linux", arguments, folder_.path());
  }
  Finished refusal_of(Words arguments) const {
    arguments.insert(arguments.begin(), "run");
    return barecount(arguments, folder_.path());
  }

  TemporaryFolder folder_;
};

}  // namespace barecount::testing
