// Debian's Linux on the model, running one command.
#pragma once

#include "host/model/kernel_symbols.h"
#include "host/model/linux/guest.h"
#include "host/model/model.h"

namespace barecount::model {

// An InputError for a profile that Debian's kernel cannot use, or that cannot follow it.
void check_profile_for_linux(const Profile& profile);

class LinuxMachine {
 public:
  // Gets the kernel and its addresses if the cache lacks them. Throws InputError or RunError.
  LinuxMachine(const Profile& profile, const LinuxGuest& guest);
  // For a `guest` that runs the kernel `image` under KVM.
  LinuxMachine(const Profile& profile, const LinuxGuest& guest, const Path& kernel, const KernelFile& image)
      : LinuxMachine(profile, guest, kernel, std::optional{read_kernel_symbols(image)}) {}

  // The model must serve while QEMU runs.
  const std::vector<std::string>& qemu_command() const { return qemu_command_; }
  Model& model() { return model_; }

 private:
  LinuxMachine(const Profile& profile, const LinuxGuest& guest, const Path& kernel,
               const std::optional<KernelSymbols>& image);

  TemporaryFolder work_;
  Model model_;
  std::vector<std::string> qemu_command_;
};

}  // namespace barecount::model
