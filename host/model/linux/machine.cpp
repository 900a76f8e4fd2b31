#include "host/model/linux/machine.h"

#include "host/errors.h"
#include "host/model/linux/breakpoints.h"
#include "host/model/linux/debian_kernel.h"
#include "host/system/library.h"

namespace barecount::model {
namespace {

Path kernel_for(const Profile& profile) {
  check_profile_for_linux(profile);
  return find_debian_kernel();
}

}  // namespace

void check_profile_for_linux(const Profile& profile) {
  if (!profile.long_mode) {
    throw InputError{profile.name +
                     " has no long mode, which Debian's kernel needs: see `barecount list cpus`"};
  }
  if (profile.cores != 1) {
    throw InputError{
        profile.name +
        " has several cores, and the model follows Linux on one: use alderlake-p or alderlake-e"};
  }
}

LinuxMachine::LinuxMachine(const Profile& profile, const LinuxGuest& guest)
    : kernel_(kernel_for(profile)),
      model_(profile, library_file("model.so"), linux_breakpoints(kernel_), work_.path()),
      qemu_command_(linux_qemu_command(kernel_, guest, work_)) {
  for (const std::string& word : model_.qemu_arguments()) qemu_command_.push_back(word);
}

// With -icount, the clocks go by instructions. By the real one, an exit to KVM would take so long that the
// guest's timers came before it had run at all.
LinuxMachine::LinuxMachine(const Profile& profile, const LinuxGuest& guest, const Path& kernel,
                           const KernelFile& image)
    : kernel_(kernel),
      model_(profile, library_file("model.so"), kvm_breakpoints(kernel_, image), work_.path()),
      qemu_command_(linux_qemu_command(kernel_, guest, work_)) {
  for (const std::string& word : model_.qemu_arguments()) qemu_command_.push_back(word);
  qemu_command_.insert(qemu_command_.end(), {"-icount", "shift=0"});
}

}  // namespace barecount::model
