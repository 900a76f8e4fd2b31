// The files that the boot loader has put in memory: the plan, the programs and the slots.
#pragma once

#include <span>
#include <string_view>

#include "kernel/core/base/fixed_vector.h"
#include "kernel/core/events/event_file.h"
#include "kernel/core/plan/archive.h"
#include "kernel/core/plan/boot_settings.h"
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
  Result<EventFile> event_file() const;
  // Takes NAME.i386 in place of NAME where that is too wide for the CPU.
  Result<Program> find_program(std::string_view name, Width widest) const;
  Result<Bytes> find_in_programs(std::string_view name) const;
  const Module* find(std::string_view path) const;

 private:
  std::span<const Module> modules_;
};

// Before the path of a used slot, of which only the first sector is loaded.
inline constexpr std::string_view kSlotHeaderPrefix = "header";

// /plan.txt, or what an editor has made of that name.
bool is_plan_name(std::string_view path);
bool is_event_file_name(std::string_view path);

// Takes out the quotes and backslashes with which GRUB guards a name, in place.
std::string_view without_grub_quoting(std::span<char> name);

// Sorts out the files that a loader has loaded, by the names that it gives them.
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
