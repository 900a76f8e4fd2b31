// One boot: starts QEMU, hands the kernel's records to the report, and ends QEMU however the run ends.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "host/model/model.h"
#include "host/report/report.h"

namespace barecount {

// A stick's kernel saves after its `end` record.
enum class Until : uint8_t { Finished, Saved };

// `model` is null under KVM. A run that stops early is a problem in the report. Throws Interrupted.
// Finishes the report, and returns its exit status.
// Any other command that writes records can stand in for QEMU, under its own `name`.
int boot(const std::vector<std::string>& qemu_command, model::Model* model, std::chrono::seconds sample_limit,
         Until until, Report& report, const std::string& name = "QEMU");

}  // namespace barecount
