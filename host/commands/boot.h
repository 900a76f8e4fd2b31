// One boot: starts QEMU, hands the kernel's records to the report, and ends QEMU however the run ends.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "host/model/model.h"
#include "host/qemu/kvm.h"
#include "host/report/report.h"

namespace barecount {

struct BootRequest {
  std::vector<std::string> command;
  model::Model* model;  // Null on a real CPU.
  std::chrono::seconds sample_limit;
  bool awaits_save = false;      // A stick's kernel saves after its `end` record.
  std::string name = "QEMU";     // Any other command that writes records can stand in.
  std::optional<KvmHost> kvm{};  // If the guest runs under it.
  bool may_fall_back = false;
};

// Thrown if the boot may fall back, and fails or finds no PMU. The report has then been told nothing.
struct CannotCount {
  std::string reason;
};

// Finishes the report, and returns its exit status. A run that stops early is a problem. Throws Interrupted.
int boot(const BootRequest& request, Report& report);

// The largest `timeout` of any run, in seconds.
unsigned longest_timeout(std::string_view plan);

}  // namespace barecount
