// What this machine's KVM can do, and what to tell the user where it falls short.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "host/system/files.h"
#include "kernel/core/results/records.h"

namespace barecount {

struct KvmHost {
  // From dev, proc and sys in `root`.
  static KvmHost read(const Path& root);

  // The host's part in what its guest reports, with the remedy. Empty if none is known.
  std::string advice_on(const PmuRecord& pmu) const;

  std::string why_no_vm{}, why_no_pmu{};  // Empty if nothing is known against it.
  bool has_nmi_watchdog = false;
};

// -accel and -cpu, and the names of threads that pin_vcpus needs.
std::vector<std::string> kvm_arguments();

// Gives each vCPU a core of its own while they last, starting at ours.
void pin_vcpus(pid_t qemu);

// When KVM fails, QEMU says so on standard error and pauses. Returns that line.
std::optional<std::string> kvm_failure_in(std::string_view errors);

}  // namespace barecount
