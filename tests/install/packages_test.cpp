// What `make` installs, with stand-ins for Debian's tools.
#include <fmt/core.h>

#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

class Packages : public ::testing::Test {
 protected:
  // apt offers these, and no other optional package.
  void SetUp() override {
    script("dpkg-query", "echo installed nasm; echo not-installed mtools");
    script("apt-cache", R"(case $1 in
        pkgnames) printf 'linux-source-%s\n' 6.9 6.18 6.12 6.18-rt ;;
        policy) [ "$2" = ovmf ] && echo '  Candidate: 2025.02-8' || echo '  Candidate: (none)' ;;
        esac)");
    script("apt-get", fmt::format(R"(echo "$@" >> '{}')", calls_.string()));
    script("sudo", R"(exec "$@")");
    write_file(calls_, "");
  }

  void script(const char* name, const std::string& body) const {
    write_file(folder_ / name, "#!/bin/sh\n" + body + '\n');
    permissions(folder_ / name, std::filesystem::perms::owner_all);
  }

  Finished run(const Words& words) const {
    return run_to_end(
        {words, {"MAKEFLAGS=", fmt::format("PATH={}:{}", folder_.path().string(), std::getenv("PATH"))}},
        kTimeLimit);
  }
  Finished make(Words words) const {
    words.insert(words.begin(), {"make", "BUILD=" + (folder_ / "build").string()});
    return run(words);
  }

  TemporaryFolder folder_;
  Path calls_ = folder_ / "calls";
};

TEST_F(Packages, TakeTheNewestLinuxAndOnlyTheOptionalOnesOnOffer) {
  const Finished made = make({"packages", "INSTALL_PACKAGES=yes", "PMU_EVENTS="});
  EXPECT_EQ(made.status, 0) << made.errors;
  EXPECT_TRUE(has(made.output, "apt does not offer ovmf-ia32, which is optional"));
  const std::string calls = read_text(calls_);
  for (const char* package : {" mtools ", " linux-source-6.18 ", " ovmf\n"}) EXPECT_TRUE(has(calls, package));
  for (const char* package : {" nasm ", "6.12", "6.9", "-rt", "ovmf-ia32"}) EXPECT_FALSE(has(calls, package));
}

TEST_F(Packages, AreLeftAloneWhenAllThatIsRequiredIsThere) {
  EXPECT_EQ(run({".ci/install-packages", "nasm", "--optional", "ovmf"}).status, 0);
  EXPECT_EQ(read_text(calls_), "");
}

TEST_F(Packages, OneVariableTurnsTheInstallingOff) {
  EXPECT_EQ(make({"lint-packages", "deb-packages", "INSTALL_PACKAGES=no"}).status, 0);
  const Finished misspelt = make({"packages", "INSTALL_PACKAGES=0"});
  EXPECT_NE(misspelt.status, 0);
  EXPECT_TRUE(has(misspelt.errors, "must be yes or no"));
  EXPECT_EQ(read_text(calls_), "");
}

TEST_F(Packages, AFailedInstallStopsTheBuildAndNamesTheVariable) {
  script("apt-get", "exit 100");
  const Finished made = make({"packages", "INSTALL_PACKAGES=yes"});
  EXPECT_NE(made.status, 0);
  EXPECT_TRUE(has(made.errors, "INSTALL_PACKAGES=no"));
}

TEST_F(Packages, AnotherSystemNamesItsToolsAndNoWarningStopsItsBuild) {
  const Words dry_run{"-n",
                      "all",
                      "INSTALL_PACKAGES=no",
                      "WERROR=",
                      "CROSS=x86_64-other-",
                      "NASM=/opt/nasm",
                      "GRUB_MKIMAGE=grub2-mkimage",
                      "GRUB_FOLDER=/opt/grub",
                      "FONT_FOLDER=/opt/fonts",
                      "PMU_EVENTS=/opt/events"};
  const std::string commands = make(dry_run).output;
  for (const char* named : {"x86_64-other-g++ ", "/opt/nasm ", "grub2-mkimage -d /opt/grub/i386-pc ",
                            "/opt/fonts/spleen-8x16", "compile-events /opt/events "})
    EXPECT_TRUE(has(commands, named));
  for (const char* debians : {"x86_64-linux-gnu-", "/usr/lib/grub", "/usr/src", "apt-get", "-Werror"})
    EXPECT_FALSE(has(commands, debians)) << debians;
}

}  // namespace
}  // namespace barecount::testing
