// One file that QEMU's -kernel boots with no disk: boot/direct.asm, the kernel, the plan and the programs.
#pragma once

#include "host/image/contents.h"
#include "host/system/library.h"

namespace barecount {

// An InputError if it would not fit in the guest's memory.
Path build_bundle(const KernelFile& kernel, const ImageContents& contents, uint64_t guest_bytes,
                  const TemporaryFolder& work);

}  // namespace barecount
