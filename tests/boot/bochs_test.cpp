// Bochs is a second emulator, with real CPUs' CPUID, and it faults on every MSR that it does not know.
#include <fmt/core.h>

#include "tests/programs/compile.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

using namespace std::chrono_literals;

// Its terminal display has no graphics modes, so the card gets no VBE. Debian 13's video BIOS does not have
// the name that Bochs 3.0 looks for.
constexpr const char* kConfiguration = R"(
display_library: term
cpu: model={}, count={}, ignore_bad_msrs=0, reset_on_triple_fault=0, ips=1000000
megs: 128
romimage: file=$BXSHARE/BIOS-bochs-latest
vgaromimage: file=$BXSHARE/VGABIOS-lgpl-latest
vga: extension=none
ata0-master: type=disk, path=stick.img, mode=flat
boot: disk
com1: enabled=1, mode=file, dev=serial.log
log: bochs.log
clock: sync=none
speaker: enabled=0
sound: driver=dummy
)";

// Boots an image of `selection`. Returns the serial log, once it holds `last_words`.
std::string boot_in_bochs(const TemporaryFolder& folder, const std::string& cpu, size_t cores,
                          Words selection, const std::string& last_words) {
  selection.insert(selection.begin(), {"image", "-o", folder / "stick.img"});
  EXPECT_EQ(barecount(selection).status, 0);
  write_file(folder / "bochsrc", fmt::format(fmt::runtime(kConfiguration), cpu, cores));
  write_file(folder / "debugger", "continue\n");
  write_file(folder / "serial.log", "");
  Process bochs{{{"bochs", "-q", "-f", "bochsrc", "-rc", "debugger"}, {"TERM=xterm"}, folder.path()}};
  std::string log;
  for (const auto deadline = Clock::now() + kTimeLimit;
       log.find(last_words) == std::string::npos && Clock::now() < deadline;) {
    const bool has_ended = bochs.read(Clock::now() + 200ms) == "";
    log = read_text(folder / "serial.log");
    if (has_ended) break;
  }
  EXPECT_TRUE(has(log, last_words)) << bochs.errors();
  return log;
}

// glibc chooses its string functions by CPUID, and so the region calls none. It has a system call, and errno
// is thread-local.
constexpr const char* kUsesGlibc = R"(
#include <barecount.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
  BARECOUNT_BEGIN("work");
  long sum = strtol("123456", NULL, 10) + close(99);
  for (int turn = 0; turn < 20; ++turn) sum += rand() % 2;
  BARECOUNT_END();
  printf("%ld %d\n", sum, errno);
}
)";

struct BochsCpu {
  const char *name, *kernel;
  size_t cores;
  std::vector<int> glibc_widths;
};

// Debian 13's i386 glibc needs SSE2, which the Pentium III lacks. Only the CPU with two cores steps glibc in
// every run.
const BochsCpu kBochsCpus[] = {{"p3_katmai", "i386", 1, {}},
                               {"athlon64_venice", "x86-64", 1, {32, 64}},
                               {"corei7_skylake_x", "x86-64", 2, {32, 64}},
                               {"ryzen", "x86-64", 1, {32, 64}}};

class Bochs : public ::testing::TestWithParam<size_t> {};

TEST_P(Bochs, SingleStepsToQemusCountAndSavesItButHasNoPmu) {
  const BochsCpu& cpu = kBochsCpus[GetParam()];
  const TemporaryFolder folder;
  std::string runs = "run fib.i386\n";
  for (const int width : cpu.cores > 1 || is_full_run() ? cpu.glibc_widths : std::vector<int>{}) {
    const std::string name = fmt::format("glibc{}", width);
    compile(folder / name, {"x86_64-linux-gnu-gcc", "-O2", "-static", fmt::format("-m{}", width)},
            kUsesGlibc);
    runs += "run " + name + '\n';
  }
  const auto programs = static_cast<size_t>(std::ranges::count(runs, '\n'));
  write_file(folder / "model.plan", "events instructions\n" + runs);
  const Results counted = run_on("ideal", {folder / "model.plan"});
  std::string plan = "events instructions\nreference on\ntimeout 600\n";
  for (size_t core = 0; core < cpu.cores; ++core) plan += fmt::format("core {}\n{}", core, runs);
  write_file(folder / "bochs.plan", plan);
  ASSERT_TRUE(has(boot_in_bochs(folder, cpu.name, cpu.cores, {folder / "bochs.plan"}, R"("type":"save")"),
                  "Saved in"));

  const Results saved = results_of("read", {folder / "stick.img"});
  EXPECT_EQ(saved.status, 0) << saved.errors;
  EXPECT_EQ(saved.records.size(), results_of("read", {folder / "serial.log"}).records.size());
  EXPECT_EQ(saved.only("machine").text("kernel"), cpu.kernel);
  EXPECT_EQ(saved.all("pmu").size(), cpu.cores);
  for (const Record& pmu : saved.all("pmu")) EXPECT_TRUE(has(pmu.text("reason"), "no PMU"));
  EXPECT_EQ(saved.all("count").size(), programs * cpu.cores);
  for (const Record& count : saved.all("count")) EXPECT_EQ(count.text("status"), "unsupported");
  EXPECT_EQ(saved.all("reference").size(), programs * cpu.cores);
  for (const Record& stepped : saved.all("reference")) {
    expect_samples(counted.count(stepped.text("benchmark"), "instructions", stepped.text("region")),
                   stepped.number("instructions").value_or(0));
  }
  for (const Record& program : saved.all("program"))
    EXPECT_EQ(program.text("output"), counted.program(program.text("benchmark")).text("output"));
}

INSTANTIATE_TEST_SUITE_P(Cpu, Bochs, ::testing::Range(size_t{0}, std::size(kBochsCpus)),
                         [](const auto& test) { return kBochsCpus[test.param].name; });

TEST(BochsPentium, IsToldThatItIsTooOld) {
  const TemporaryFolder folder;
  EXPECT_TRUE(has(boot_in_bochs(folder, "pentium_mmx", 1, {"loop"}, "or later."), "needs a CPU with PAE"));
}

}  // namespace
}  // namespace barecount::testing
