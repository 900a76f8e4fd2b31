#include <fmt/core.h>

#include "host/commands/boot.h"
#include "host/commands/commands.h"
#include "host/image/bundle.h"
#include "host/image/disk.h"
#include "host/qemu/kvm.h"
#include "host/system/library.h"
#include "host/system/process.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

constexpr const char* kPrintedImage = "barecount.img";
constexpr const char* kDefaultProfile = "ideal";

// The model's profile, or nothing for KVM. Says so when `auto` falls back.
std::optional<model::Profile> choose_profile(const MachineOptions& options) {
  if (options.accelerator == Accelerator::Kvm) {
    if (options.cpu)
      throw InputError{"--cpu chooses a model, and --accel kvm runs on this CPU: drop one of them"};
    return std::nullopt;
  }
  if (options.accelerator == Accelerator::Auto && !options.cpu) {
    const std::optional<std::string> reason = why_no_kvm_pmu();
    if (!reason) return std::nullopt;
    tell("counting on the model, since KVM cannot: " + *reason);
  }
  model::Profile profile = model::find_profile(options.cpu.value_or(kDefaultProfile));
  if (options.firmware == FirmwareKind::Uefi && !profile.long_mode) {
    throw InputError{profile.name +
                     " has no long mode, which this UEFI needs: use --firmware bios or uefi32"};
  }
  return profile;
}

int print_command(const CommandLine& options, const std::vector<std::string>& processor, bool on_model) {
  const auto words = qemu_command(options.machine, options.image.value_or(kPrintedImage), processor);
  write_all(STDOUT_FILENO, shell_quoted(words) + '\n', "the command");
  if (!options.image)
    tell(fmt::format("make its disk with `barecount image SELECTION -o {}`", kPrintedImage));
  if (on_model) tell("the model lives in barecount, so only the command for --accel kvm runs by itself");
  return 0;
}

}  // namespace

int run_command(const CommandLine& options) {
  Jobs jobs;
  if (options.image) {
    check_disk(*options.image);
    jobs.inputs.push_back(*options.image);
  } else {
    jobs = resolve(options.selection);
  }
  check_outputs(options, jobs.inputs);
  Report report{options.report};
  report.set_label(jobs.boot_settings.label);
  if (!options.image) report.hide_plan_lines();
  const std::optional<model::Profile> profile = choose_profile(options.machine);
  if (profile) report.set_model_options(profile->option_list());
  for (const std::string& note : jobs.notes) tell(note);

  const TemporaryFolder work;
  const ImageContents contents = contents_for(jobs.list);
  const std::string plan = options.image ? plan_on_disk(*options.image, work) : contents.texts.at("plan.txt");
  if (options.image && !boot_settings_in(plan).uses_serial) {
    throw InputError{options.image->string() +
                     " has 'serial off' in its plan, and `run` listens there: take that line out"};
  }
  std::optional<KernelFile> kernel;
  std::optional<model::Model> model;
  if (profile) {
    const Path name = profile->long_mode ? "kernel64.elf" : "kernel32.elf";
    kernel.emplace(options.image ? extract_from_disk(*options.image, "boot" / name, work)
                                 : library_file(name));
    model.emplace(*profile, library_file("model.so"), *kernel, work.path());
  }
  const std::vector<std::string> processor =
      model ? model->qemu_arguments() : std::vector<std::string>{"-accel", "kvm", "-cpu", "host,pmu=on"};
  if (options.print_command) return print_command(options, processor, model.has_value());
  if (const auto reason = model ? std::nullopt : why_no_kvm()) {
    throw RunError{"KVM cannot run the image: " + *reason + "; --accel model needs no KVM"};
  }

  // Under TCG, GRUB takes longer than all else before the first count, so a plain run boots a bundle. More
  // arguments for QEMU may change the firmware or the memory, on which a bundle depends.
  const MachineOptions& machine = options.machine;
  const std::vector<std::string> words =
      options.image || !kernel || machine.firmware || !machine.qemu_arguments.empty()
          ? qemu_command(machine, options.image ? *options.image : build_disk(contents, work), processor)
          : diskless_qemu_command(machine, build_bundle(*kernel, contents, guest_memory_bytes(), work),
                                  processor);
  // The kernel stops a sample at its own limit, if it has a timer. Ours ends QEMU where it has not.
  const unsigned limit =
      std::max(longest_timeout(plan), options.selection.timeout_seconds.value_or(kDefaultTimeoutSeconds));
  return boot({words, model ? &*model : nullptr, std::chrono::seconds{limit}, options.image.has_value()},
              report);
}

}  // namespace barecount
