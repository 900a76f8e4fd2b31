// Takes the USB controllers from the firmware, which then raises no more SMIs for them. The keyboard and the
// stick are dead afterwards.
#pragma once

#include "kernel/machine/platform/board.h"
#include "kernel/machine/platform/physical.h"

namespace barecount {

struct UsbHandoff {
  unsigned controllers = 0;
  unsigned forced = 0;  // Those that the firmware did not let go of within a second.
};

UsbHandoff take_usb_from_firmware(Board& board, PhysicalMemory& memory);

}  // namespace barecount
