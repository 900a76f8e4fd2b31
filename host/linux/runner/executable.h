// The file that Linux executes for a program.
#pragma once

#include "host/system/descriptor.h"
#include "kernel/core/program/elf.h"

namespace barecount::under_linux {

Descriptor memory_file_with(Bytes bytes);

Descriptor executable_copy(const Program& program);

// Makes Linux map the program and its loader, which may be null, where the image does.
Descriptor placed_as_on_the_image(const Program& program, const Program* loader);

}  // namespace barecount::under_linux
