// The program of one `run` line, ready to be started.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/system/descriptor.h"
#include "kernel/core/plan/plan.h"
#include "kernel/core/program/elf.h"

namespace barecount::under_linux {

class Subject {
 public:
  // Throws RunError.
  Subject(const std::string& folder, const Run& line);
  Subject(const Subject&) = delete;

  bool is_dynamic() const { return !program; }

  const Run& run;
  std::optional<Program> program;  // Nothing for a dynamic one.
  Width width = Width::Bits64;
  std::string hash;
  std::vector<std::string> arguments;  // From argv[0] on.
  Descriptor executable;

 private:
  void apply_parameter();

  std::string bytes_;
};

}  // namespace barecount::under_linux
