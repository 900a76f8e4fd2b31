#include "host/qemu/kvm.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace barecount {
namespace {

std::string first_line_of(const Path& file) {
  std::string line;
  std::getline(std::ifstream{file}, line);
  return line;
}

// In a nested guest /dev/kvm can open without these, and then emulates too little to run the kernel.
bool has_vmx_or_svm(const Path& root) {
  std::ifstream processors{root / "proc/cpuinfo"};
  for (std::string word; processors >> word;) {
    if (word == "vmx" || word == "svm") return true;
  }
  return false;
}

std::string find_why_no_vm(const Path& root) {
  const Descriptor device{open((root / "dev/kvm").c_str(), O_RDWR | O_CLOEXEC)};
  if (!device.is_open()) return std::string{"/dev/kvm does not open: "} + std::strerror(errno);
  return has_vmx_or_svm(root) ? "" : "this CPU shows neither VMX nor SVM";
}

// Linux lists only a PMU that answers. On a hybrid CPU, kvm_init_pmu_capability itself turns enable_pmu off.
std::string find_why_no_pmu(const Path& root) {
  const Path devices = root / "sys/bus/event_source/devices";
  if (exists(devices / "cpu_core"))
    return "KVM offers no PMU on a hybrid CPU; for real counts, boot a stick made by `barecount image`";
  if (!exists(devices / "cpu")) return "this machine has no PMU that counts";
  if (first_line_of(root / "sys/module/kvm/parameters/enable_pmu") == "N")
    return "the kvm module has enable_pmu=N";
  return "";
}

std::vector<size_t> allowed_cores_from_ours() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<size_t> cores;
  for (size_t ours = static_cast<size_t>(sched_getcpu()), i = 0; i < CPU_SETSIZE; ++i) {
    if (const size_t core = (ours + i) % CPU_SETSIZE; CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

}  // namespace

KvmHost KvmHost::read(const Path& root) {
  return {find_why_no_vm(root), find_why_no_pmu(root),
          first_line_of(root / "proc/sys/kernel/nmi_watchdog") == "1"};
}

std::string KvmHost::advice_on(const PmuRecord& pmu) const {
  if (!pmu.reason.empty()) return why_no_pmu;
  if (pmu.withheld.value_or(0) == 0) return "";
  return has_nmi_watchdog
             ? "the host's NMI watchdog holds a counter: `sudo sysctl kernel.nmi_watchdog=0` frees it"
             : "the host's NMI watchdog is off, so something else holds its counters, such as a running perf";
}

std::vector<std::string> kvm_arguments() {
  return {"-accel", "kvm", "-cpu", "host,pmu=on", "-name", "barecount,debug-threads=on"};
}

// QEMU names those threads "CPU 0/KVM".
void pin_vcpus(pid_t qemu) {
  const std::vector<size_t> cores = allowed_cores_from_ours();
  size_t pinned = 0;
  std::error_code ended;
  for (std::filesystem::directory_iterator thread{fmt::format("/proc/{}/task", qemu), ended};
       thread != end(thread) && !cores.empty(); thread.increment(ended)) {
    if (!first_line_of(thread->path() / "comm").ends_with("/KVM")) continue;
    cpu_set_t core{};
    CPU_SET(cores[pinned++ % cores.size()], &core);
    sched_setaffinity(std::stoi(thread->path().filename()), sizeof core, &core);
  }
}

// QEMU, kvm_cpu_exec in accel/kvm/kvm-all.c and kvm_arch_handle_exit in target/i386/kvm/kvm.c.
std::optional<std::string> kvm_failure_in(std::string_view errors) {
  size_t first = std::string_view::npos;
  for (const char* words :
       {"KVM: entry failed", "KVM internal error", "KVM: unknown exit", "KVM: exception", "kvm run failed"})
    first = std::min(first, errors.find(words));
  const size_t end = errors.find_first_of("\r\n", first);
  if (end == std::string_view::npos) return std::nullopt;
  return std::string{errors.substr(first, end - first)};
}

}  // namespace barecount
