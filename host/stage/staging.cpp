#include "host/stage/staging.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>

#include "host/image/application.h"
#include "host/stage/boot_entry.h"
#include "host/stage/secure_boot.h"
#include "host/stick/slots.h"
#include "host/system/signals.h"
#include "host/system/terminal.h"
#include "kernel/machine/platform/boot_parameters.h"

namespace barecount {
namespace {

constexpr size_t kMaxStagedFileBytes = size_t{1} << 30;

Path staged_slot(const Path& esp) { return esp / kStagedFolder / slot_path(1).view(); }

// A pipe or a terminal has no disk to wait for.
void flush_to_disk(const Path& path) {
  if (!is_regular_file(path) && !is_directory(path)) return;
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (file.is_open() && fsync(file.number()) != 0 && errno != EINVAL) throw file_error("write", path);
}

void check_room(const FolderContents& files, const Esp& esp) {
  constexpr uint64_t kLargestCluster = 64 << 10;
  uint64_t needed = kSlotBytes + 2 * kLargestCluster;
  for (const auto& [name, bytes] : files) needed += round_up(bytes.size(), kLargestCluster);
  if (needed <= esp.free_bytes) return;
  throw InputError{fmt::format("{} has {} KiB free, and this needs {}: select fewer programs",
                               esp.folder.string(), esp.free_bytes >> 10, needed >> 10)};
}

// The slot goes last, so that after a power cut `collect` either finds the results again or has no more to
// lose.
void remove_staged(const Path& esp, const EfiVariables& variables) {
  const Path folder = esp / kStagedFolder, slot = staged_slot(esp);
  remove_boot_entries(variables);
  for (const char* name : kUefiFiles) remove(folder / name);
  remove(slot);
  for (const Path& own : {slot.parent_path(), folder}) {
    if (exists(own) && is_empty(own)) remove(own);
  }
  flush_to_disk(folder.parent_path());
  if (exists(folder)) tell(folder.string() + " holds files that are not barecount's, and stays");
}

void write_staged(const FolderContents& files, const Path& esp) {
  const Path folder = esp / kStagedFolder, slot = staged_slot(esp);
  std::vector<Path> written{slot, slot.parent_path(), folder, folder.parent_path()};
  create_directory(slot.parent_path());
  write_file(slot, blank_slot(slot_path(1)));
  for (const auto& [name, bytes] : files) write_file(*written.insert(written.begin(), folder / name), bytes);
  for (const Path& path : written) flush_to_disk(path);
}

bool lies_in(const Path& file, const Path& folder) {
  for (Path up = weakly_canonical(absolute(file)); up.has_relative_path(); up = up.parent_path()) {
    if (std::error_code missing; equivalent(up, folder, missing)) return true;
  }
  return false;
}

Path dated_name() {
  const time_t now = time(nullptr);
  std::array<char, 64> name{};
  strftime(name.data(), name.size(), "barecount-%Y%m%d-%H%M%S.jsonl", localtime(&now));
  return name.data();
}

int report_results(const std::string& slot, const Path& name, const ReportOptions& options,
                   std::string_view label) {
  Report report{options};
  report.hide_plan_lines();
  report.set_label(label);
  read_slot(slot, name, report);
  if (!report.has_runs() || !report.unfinished_runs().empty())
    report.add_problem("the image did not finish: the machine hung, was reset or lost its power");
  const int status = report.finish();
  if (std::error_code missing; *options.output != "-" && exists(*options.output, missing)) {
    flush_to_disk(*options.output);
    flush_to_disk(weakly_canonical(absolute(*options.output), missing).parent_path());
  }
  return status;
}

}  // namespace

FolderContents read_staged_files(const Path& folder) {
  FolderContents files;
  for (const char* name : kUefiFiles) {
    if (exists(folder / name)) files[name] = read_file(folder / name, kMaxStagedFileBytes);
  }
  const bool has_shim = files.contains(kSecondStage);
  if (!files.contains(kFirstStage) || options_in(files[has_shim ? kSecondStage : kFirstStage]) != "staged")
    throw InputError{folder.string() + " is not a whole folder from `barecount image --format staged`"};
  return files;
}

std::string stage(const FolderContents& files, const Esp& esp, const EfiVariables& variables) {
  const Path folder = esp.folder / kStagedFolder;
  const auto is_staged = [&] {
    return InputError{
        fmt::format("a boot is already staged in {}: run `barecount collect` first", folder.string())};
  };
  variables.check_usable();
  if (exists(folder) || !our_boot_entries(variables).empty()) throw is_staged();
  if (const auto next = next_boot(variables)) {
    throw InputError{
        fmt::format("another program has set BootNext, to {}: restart first, or clear it with "
                    "`efibootmgr --delete-bootnext`",
                    *next)};
  }
  check_secure_boot(variables, files);
  check_room(files, esp);

  std::error_code error;
  if (!create_directory(folder, error))  // Of two at once, only one gets past this.
    throw error ? InputError{fmt::format("cannot make {}: {}", folder.string(), error.message())}
                : is_staged();
  try {
    write_staged(files, esp.folder);
    std::string entry = add_boot_entry(variables, esp.partition);
    throw_if_interrupted();
    return entry;
  } catch (...) {
    remove_staged(esp.folder, variables);
    throw;
  }
}

int collect(const Path& esp, const EfiVariables& variables, ReportOptions options, std::string_view label) {
  const Path folder = esp / kStagedFolder, slot_file = staged_slot(esp);
  const std::vector<std::string> entries = our_boot_entries(variables);
  if (!exists(folder) && entries.empty())
    throw InputError{fmt::format("nothing is staged in {}: run `barecount stage` first", esp.string())};
  if (exists(folder) && access(folder.c_str(), W_OK) != 0)
    throw InputError{fmt::format("cannot write {}: {}; use sudo", folder.string(), std::strerror(errno))};
  for (const auto& [flag, file] : {std::pair{"-o", options.output}, {"--html", options.html}}) {
    if (file && lies_in(*file, folder))
      throw InputError{
          fmt::format("{} is about to be removed: give {} a file elsewhere", folder.string(), flag)};
  }

  const std::string slot = exists(slot_file) ? read_file(slot_file, kSlotBytes) : "";
  const std::optional<SlotHeader> header = SlotHeader::parse(slot);
  if (header && header->format != kSlotFormat)
    throw InputError{"another version of barecount staged this boot: collect it with that one"};
  int status = 1;
  if (header ? !header->is_free : slot.size() == kSlotBytes) {
    const bool has_name = options.output.has_value();
    options.output = options.output.value_or(dated_name());
    options.is_live = false;
    status = report_results(slot, slot_file, options, label);
    if (!has_name && exists(*options.output)) tell("the records are in " + options.output->string());
  } else if (!header) {
    tell("there are no results: `stage` or an earlier `collect` was cut short");
  } else if (std::ranges::count(entries, next_boot(variables)) != 0) {
    tell("the image never ran, since the machine was not restarted. That boot is now cancelled");
  } else {
    tell(
        "the image never ran, or stopped before its first save: the firmware may have skipped or refused it");
  }
  remove_staged(esp, variables);
  return status;
}

}  // namespace barecount
