// A live serial port, set to 8N1 with no echo: nothing is ever sent.
#pragma once

#include "host/system/files.h"

namespace barecount {

// Nothing if `path` is no terminal. An InputError if it cannot run at that speed.
std::optional<Descriptor> open_serial_port(const Path& path, unsigned baud);

}  // namespace barecount
