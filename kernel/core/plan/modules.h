// The files that the boot loader has put in memory: the plan, the programs and their inputs.
#pragma once

#include <span>
#include <string_view>

#include "kernel/core/program/elf.h"

namespace barecount {

inline constexpr std::string_view kProgramsFolder = "/programs/";

struct Module {
  std::string_view path;
  Bytes bytes;
};

class Modules {
 public:
  explicit Modules(std::span<const Module> modules) : modules_(modules) {}

  Result<std::string_view> plan() const;
  // Takes NAME.i386 in place of NAME where that is too wide for the CPU.
  Result<Program> find_program(std::string_view name, Width widest) const;
  Result<Bytes> find_in_programs(std::string_view name) const;
  const Module* find(std::string_view path) const;

 private:
  std::span<const Module> modules_;
};

}  // namespace barecount
