// Sorts out the files that boot/grub.cfg has loaded, by the names that it gives them.
#pragma once

#include "kernel/core/base/fixed_vector.h"
#include "kernel/core/plan/boot_settings.h"
#include "kernel/core/plan/modules.h"

namespace barecount {

// Takes out the quotes and backslashes with which GRUB guards a name, in place.
std::string_view without_grub_quoting(std::span<char> name);

class BootFiles {
 public:
  struct File {
    std::string_view path;
    std::span<char> bytes;
  };

  // Too large for the stack.
  using ModuleList = FixedVector<Module, 4608>;
  explicit BootFiles(ModuleList& modules) : modules_(modules) {}

  // False when there is room for no more programs.
  [[nodiscard]] bool add(const File& file);
  // Once, after the last add. A failure means that there is nothing to run.
  Status choose_plan();

  const BootSettings& settings() const { return settings_; }
  // Names a file that looks like the plan, but is not used.
  std::string_view warning() const { return warning_; }

  std::span<const Module> plan_and_programs() const { return {modules_.begin(), modules_.size()}; }
  std::span<const Module> used_slot_headers() const { return {headers_.begin(), headers_.size()}; }
  const std::optional<File>& free_slot() const { return slot_; }

 private:
  ModuleList& modules_;
  FixedVector<Module, 128> headers_;
  std::optional<File> plan_, other_plan_, suite_, slot_;
  BootSettings settings_;
  Reason warning_;
};

}  // namespace barecount
