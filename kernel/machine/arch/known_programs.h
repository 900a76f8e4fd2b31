// The calibration programs that known_programs.asm puts in the kernel's file.
#pragma once

#include "kernel/core/engine/known_programs.h"

namespace barecount {

const KnownPrograms& known_programs();

}  // namespace barecount
