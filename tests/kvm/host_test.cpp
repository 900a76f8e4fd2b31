// The command's side of a real KVM, with a folder in place of /dev, /proc and /sys, and a script in QEMU's.
#include <sched.h>

#include "host/commands/commands.h"
#include "tests/host/logs.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

constexpr const char* kGuest = R"({"type":"machine","format":1,"source":"vm","cpu":"Some~CPU"})";
constexpr const char* kOnModel = R"({"type":"machine","format":1,"source":"model","cpu":"Some~CPU"})";
constexpr const char* kWorkingPmu =
    R"({"type":"pmu","core":0,"counters":["pmc0"],"guest":true,"withheld":0})";
constexpr const char* kStarvedPmu =
    R"({"type":"pmu","core":0,"counters":["pmc0"],"guest":true,"withheld":1})";
constexpr const char* kNoPmu = R"({"type":"pmu","core":0,"reason":"CPUID~shows~no~counters"})";

class FakeKvm : public ::testing::Test {
 protected:
  FakeKvm() {
    put("dev/kvm", "");
    put("proc/cpuinfo", "flags\t\t: fpu svm npt\n");
    put("proc/sys/kernel/nmi_watchdog", "0\n");
    put("sys/bus/event_source/devices/cpu/type", "4\n");
    put("sys/module/kvm/parameters/enable_pmu", "Y\n");
    put("model.log", log_of({kOnModel, kExactCount, kEnd}));
  }

  void put(const Path& name, const std::string& text) const {
    create_directories((root_ / name).parent_path());
    write_file(root_ / name, text);
  }

  // Under KVM, QEMU runs `before`, sends those records and runs `after`. Then it hangs, as a paused one does.
  Results run(Accelerator accelerator, const std::vector<std::string>& records,
              const std::string& before = "", const std::string& after = "") const {
    put("kvm.log", log_of(records));
    put("qemu",
        fmt::format("#!/bin/sh\ncd \"${{0%/*}}\"\ncase \"$*\" in\n*'-accel kvm'*) {}\ncat kvm.log\n{}\n;;\n"
                    "*) cat model.log ;;\nesac\nexec sleep 600\n",
                    before, after));
    permissions(root_ / "qemu", std::filesystem::perms::owner_all);
    CommandLine line;
    line.selection.items = {"loop"};
    line.machine.accelerator = accelerator;
    line.machine.qemu = root_ / "qemu";
    line.machine.system_root = root_.path();
    line.report.output = root_ / "results";
    ::testing::internal::CaptureStdout();
    ::testing::internal::CaptureStderr();
    const int status = run_command(line);
    return {{status, ::testing::internal::GetCapturedStdout(), ::testing::internal::GetCapturedStderr()},
            parse_json_lines(exists(root_ / "results") ? read_text(root_ / "results") : "")};
  }

  static void expect_fallback(const Results& results, const std::string& reason) {
    EXPECT_EQ(results.status, 0) << results.errors;
    EXPECT_EQ(results.only("machine").text("source"), "model");
    EXPECT_TRUE(has(results.errors, "counting on the model, since KVM cannot: "));
    EXPECT_TRUE(has(results.errors, reason));
  }

  const std::vector<std::string> whole_run_{kGuest, kProgress, kWorkingPmu, kExactCount, kEnd};
  const TemporaryFolder root_;
};

TEST_F(FakeKvm, AutoTakesAKvmThatCounts) {
  const Results results = run(Accelerator::Auto, whole_run_);
  EXPECT_EQ(results.status, 0);
  EXPECT_EQ(results.errors, "");
  EXPECT_EQ(results.only("machine").text("source"), "vm");
  EXPECT_EQ(results.records.size(), 4);
}

TEST_F(FakeKvm, AutoFallsBackIfTheVmCannotBeMade) {
  const std::string refusal = "ioctl(KVM_CREATE_VM) failed: 16 Device or resource busy";
  expect_fallback(run(Accelerator::Auto, {}, "echo '" + refusal + "' >&2; exit 1"), refusal);
}

TEST_F(FakeKvm, AutoFallsBackIfTheGuestHasNoPmu) {
  expect_fallback(run(Accelerator::Auto, {kGuest, kNoPmu}), "CPUID shows no counters");
}

TEST_F(FakeKvm, AutoFallsBackOnWhatTheHostShows) {
  put("sys/module/kvm/parameters/enable_pmu", "N\n");
  expect_fallback(run(Accelerator::Auto, whole_run_), "enable_pmu=N");
  remove_all(root_ / "sys/bus/event_source/devices/cpu");
  expect_fallback(run(Accelerator::Auto, whole_run_), "no PMU");
  put("proc/cpuinfo", "flags\t\t: fpu\n");
  expect_fallback(run(Accelerator::Auto, whole_run_), "neither VMX nor SVM");
}

TEST_F(FakeKvm, AHybridHostIsSentToTheStick) {
  rename(root_ / "sys/bus/event_source/devices/cpu", root_ / "sys/bus/event_source/devices/cpu_core");
  put("sys/module/kvm/parameters/enable_pmu", "N\n");
  const Results automatic = run(Accelerator::Auto, whole_run_),
                forced = run(Accelerator::Kvm, {kGuest, kNoPmu, kEnd});
  expect_fallback(automatic, "hybrid");
  EXPECT_EQ(forced.only("machine").text("source"), "vm");
  for (const std::string& errors : {automatic.errors, forced.errors}) {
    EXPECT_TRUE(has(errors, "no PMU on a hybrid CPU"));
    EXPECT_TRUE(has(errors, "stick"));
    EXPECT_FALSE(has(errors, "enable_pmu"));
  }
}

TEST_F(FakeKvm, APausedVmIsReportedWithoutATimeLimit) {
  const std::string fails = "echo 'KVM: entry failed, hardware error 0xffffffff' >&2; echo EAX=00000000 >&2";
  const Results forced = run(Accelerator::Kvm, {}, fails);
  EXPECT_EQ(forced.status, 1);
  EXPECT_TRUE(has(forced.errors, "and QEMU paused: KVM: entry failed, hardware error 0xffffffff\n"));
  EXPECT_TRUE(has(forced.errors, "| EAX=00000000"));
  EXPECT_FALSE(has(forced.errors, "booting")) << "which is said after 5 s";
  expect_fallback(run(Accelerator::Auto, {}, fails), "entry failed");
}

TEST_F(FakeKvm, AFailureAfterTheFirstCountKeepsItAndDoesNotFallBack) {
  const Results results = run(Accelerator::Auto, {kGuest, kWorkingPmu, kExactCount, kProgress}, "",
                              "echo 'KVM internal error. Suberror: 1' >&2");
  EXPECT_EQ(results.status, 1);
  EXPECT_TRUE(has(results.errors, "KVM failed in loop, pass 1 of 2"));
  EXPECT_EQ(results.only("machine").text("source"), "vm");
  EXPECT_EQ(results.all("count").size(), 1);
}

TEST_F(FakeKvm, TheWatchdogIsNamedOnlyIfItIsOnAndACounterIsWithheld) {
  const std::vector<std::string> starved{kGuest, kStarvedPmu, kExactCount, kEnd};
  constexpr const char* kRemedy = "sudo sysctl kernel.nmi_watchdog=0";
  const std::string without = run(Accelerator::Kvm, starved).errors;
  EXPECT_FALSE(has(without, kRemedy));
  EXPECT_TRUE(has(without, "watchdog is off"));
  put("proc/sys/kernel/nmi_watchdog", "1\n");
  EXPECT_TRUE(has(run(Accelerator::Kvm, starved).errors, kRemedy));
  EXPECT_EQ(run(Accelerator::Kvm, whole_run_).errors, "");
}

TEST_F(FakeKvm, OnlyTheVcpuIsPinned) {
  cpu_set_t ours{};
  sched_getaffinity(0, sizeof ours, &ours);
  if (CPU_COUNT(&ours) < 2) GTEST_SKIP() << "there is only one core to run on";
  const auto cores_of = [&](const std::string& thread) {
    run(Accelerator::Kvm, whole_run_,
        "printf '" + thread +
            "' >/proc/$$/comm; echo booted\n"
            "for turn in $(seq 20); do [ $(nproc) = 1 ] || sleep 0.1; done; nproc >cores");
    return std::stoi(read_text(root_ / "cores"));
  };
  EXPECT_EQ(cores_of("CPU 0/KVM"), 1);
  EXPECT_EQ(cores_of("qemu"), CPU_COUNT(&ours));
}

}  // namespace
}  // namespace barecount::testing
