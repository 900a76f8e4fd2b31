#include <fmt/core.h>

#include "host/commands/boot.h"
#include "host/commands/commands.h"
#include "host/image/contents.h"
#include "host/linux/request.h"
#include "host/model/linux/machine.h"
#include "host/selection/catalog.h"
#include "host/selection/software_events.h"
#include "host/system/library.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

constexpr const char* kRunner = "linux-runner";

Jobs jobs_for(Selection selection) {
  if (!selection.conditions.empty()) {
    throw InputError{
        "--with sets a condition of the image, and Linux sets its own: use it with `barecount run`"};
  }
  if (selection.reference) {
    throw InputError{
        "--reference single-steps on the image: use it with `barecount run`, and `compare` the results"};
  }
  selection.allows_dynamic = true;
  Jobs jobs = resolve(selection);
  for (Job& job : jobs.list) {
    if (job.conditions != Job{}.conditions || job.study != Study::None || job.reference) {
      throw InputError{fmt::format(
          "the selection runs {} with conditions, a study or a reference, which need the image: give it to "
          "`barecount run`, and name only the programs here",
          job.label)};
    }
    if (job.timeout_seconds == 0) job.timeout_seconds = kDefaultTimeoutSeconds;
  }
  return jobs;
}

// The runner stops a sample by the guest's clock, which stands still while the model answers.
std::chrono::seconds guest_limit(const Jobs& jobs) {
  unsigned longest = 0;
  for (const Job& job : jobs.list) longest = std::max(longest, job.timeout_seconds);
  return std::chrono::seconds{2 * longest + 60};
}

std::string recorded_leaves(const model::Profile& profile) {
  constexpr uint32_t kLeavesInRange = 0x40, kSubleaves = 2;
  const std::shared_ptr<CpuIo> cpu = model::simulated_cpu(profile);
  std::string bytes;
  for (const uint32_t first : {0U, 0x4000'0000U, 0x8000'0000U}) {
    for (uint32_t leaf = first; leaf < first + kLeavesInRange; ++leaf) {
      for (uint32_t subleaf = 0; subleaf < kSubleaves; ++subleaf) {
        const under_linux::RecordedLeaf recorded{leaf, subleaf, cpu->cpuid(leaf, subleaf)};
        bytes.append(reinterpret_cast<const char*>(&recorded), sizeof recorded);
      }
    }
  }
  return bytes;
}

// The runner works from the plan and links to the programs. With a profile, it gets that CPU's CPUID too.
void write_job_folder(const Path& folder, const std::vector<Job>& jobs,
                      const std::optional<model::Profile>& profile) {
  const ImageContents contents = contents_for(jobs);
  write_file(folder / under_linux::kPlanFile, contents.texts.at("plan.txt"));
  create_directory(folder / "programs");
  for (const auto& [name, source] : contents.files) create_symlink(absolute(source), folder / name);
  if (profile) write_file(folder / under_linux::kLeavesFile, recorded_leaves(*profile));
}

std::vector<std::string> runner_command(const Path& runner, const Path& folder,
                                        const SoftwareEvents& software) {
  return {runner, folder, software.alone ? under_linux::kSoftwareOnly : "all", software.list};
}

model::LinuxGuest guest_for(const Jobs& jobs, const Path& folder, const SoftwareEvents& software) {
  const Path runner = Path{"/"} / kRunner, job_folder = "/job";
  model::LinuxGuest guest{{{runner, library_file(kRunner)}, {job_folder, folder}},
                          runner_command(runner, job_folder, software)};
  for (const Job& job : jobs.list) {
    if (check_program(job.file, true).dynamic) guest.add_libraries_of(job.file);
  }
  return guest;
}

}  // namespace

int linux_command(const LinuxOptions& options) {
  Selection selection = options.selection;
  const SoftwareEvents software = take_software_events(selection.events);
  Jobs jobs = jobs_for(selection);
  std::optional<model::Profile> profile;
  if (const std::optional<std::string>& cpu = options.model) {
    profile = model::find_profile(*cpu);
    model::check_profile_for_linux(*profile);
    jobs.add_cpu_dump(*cpu);
  }
  check_output(options.report.output, jobs.inputs);
  Report report{options.report};
  for (const std::string& note : jobs.notes) tell(note);

  const TemporaryFolder folder;
  write_job_folder(folder.path(), jobs.list, profile);
  if (profile) {
    model::LinuxMachine machine{*profile, guest_for(jobs, folder.path(), software)};
    return boot(machine.qemu_command(), &machine.model(), guest_limit(jobs), Until::Finished, report);
  }
  // The runner limits each sample itself.
  return boot(runner_command(library_file(kRunner), folder.path(), software), nullptr, std::chrono::years{1},
              Until::Finished, report, "the runner");
}

}  // namespace barecount
