// What the runner finds out about its core by counting itself.
#pragma once

#include "host/linux/driver.h"
#include "host/linux/interrupt_proof.h"

namespace barecount::under_linux {

// The caller must be pinned to `core`.
InterruptProof check_interrupt_event(const LinuxDriver& driver, uint64_t code, unsigned core);

// For AMD's Zen. Nothing if the events that would tell do not count.
std::optional<bool> speclockmap_is_on(const LinuxDriver& driver);

}  // namespace barecount::under_linux
