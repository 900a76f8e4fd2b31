// What Linux on the model needs in order to run a QEMU of its own, with KVM.
#pragma once

#include "host/model/linux/guest.h"
#include "host/model/profile.h"

namespace barecount::model {

// That profile with SVM on. An InputError, which names the cause, if KVM cannot run on it.
Profile profile_for_kvm(Profile profile);

// An InputError unless QEMU could boot that file as Linux.
void check_bzimage(const Path& kernel);

// Runs that command, and has this machine's copy of its QEMU, with the libraries and the BIOS.
LinuxGuest guest_running_qemu(std::vector<std::string> command);

}  // namespace barecount::model
