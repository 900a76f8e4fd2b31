// Sorts out the files that a loader has loaded, by the names that it gives them.
#pragma once

#include "kernel/core/base/fixed_vector.h"
#include "kernel/core/plan/archive.h"
#include "kernel/core/plan/boot_settings.h"
#include "kernel/core/plan/modules.h"

namespace barecount {

// Before the path of a used slot, of which only the first sector is loaded.
inline constexpr std::string_view kSlotHeaderPrefix = "header";

// /plan.txt, or what an editor has made of that name.
bool is_plan_name(std::string_view path);

// Takes out the quotes and backslashes with which GRUB guards a name, in place.
std::string_view without_grub_quoting(std::span<char> name);

class BootFiles {
 public:
  // Too large for the stack.
  using ModuleList = FixedVector<Module, 4608>;
  explicit BootFiles(ModuleList& modules) : modules_(modules) {}

  // An archive gives all its files. Of two programs with one name, the first is used.
  Status add(const BootFile& file);
  // Only the first is kept.
  void warn(std::string_view warning);
  // Once, after the last add. A failure means that there is nothing to run.
  Status choose_plan();

  const BootSettings& settings() const { return settings_; }
  // Names a file that could not be loaded, or that looks like the plan but is not used.
  std::string_view warning() const { return warning_; }

  std::span<const Module> plan_and_programs() const { return {modules_.begin(), modules_.size()}; }
  std::span<const Module> used_slot_headers() const { return {headers_.begin(), headers_.size()}; }
  const std::optional<BootFile>& free_slot() const { return slot_; }

 private:
  Status add_archive(std::span<char> archive);
  Status add_one(const BootFile& file);

  ModuleList& modules_;
  FixedVector<Module, 128> headers_;
  std::optional<BootFile> plan_, other_plan_, suite_, slot_;
  BootSettings settings_;
  Reason warning_;
};

}  // namespace barecount
