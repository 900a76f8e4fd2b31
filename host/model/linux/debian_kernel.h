// Debian's stock kernel, as a file for QEMU. Nothing is installed.
#pragma once

#include "host/system/files.h"

namespace barecount::model {

// $XDG_CACHE_HOME/barecount/linux, which this makes.
Path linux_cache();

// From the cache or /boot. Otherwise it says so, and downloads the package into the cache. Throws RunError.
Path find_debian_kernel();

struct KvmKernel {
  Path image;
  std::vector<Path> modules;  // In the order of loading.
};

// The same, with the modules that KVM needs on AMD.
KvmKernel find_debian_kvm();

}  // namespace barecount::model
