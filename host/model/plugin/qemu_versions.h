// What differs between the versions of QEMU's plugin interface. QEMU, "Versioning plugins" in qemu-plugin.h.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "host/model/plugin/qemu_api.h"

namespace barecount::model {

// What the plugin must claim for this QEMU to load it.
int claimed_version();
void adopt_version(int version);

void on_each_translation(qemu_plugin_id_t id, void (*call)(qemu_plugin_tb*));
void on_each_flush(qemu_plugin_id_t id, void (*call)());
// Before the next block runs, QEMU drops all its translations and those two callbacks, and calls `then`.
void reset_plugin(qemu_plugin_id_t id, void (*then)());

// Adds 1 to `counter` each time. Call these after registering any callback that must run first at that place.
void count_starts(qemu_plugin_tb* block, uint64_t* counter);
void count_starts(qemu_plugin_insn* instruction, int64_t* counter);

using InstructionBytes = std::array<uint8_t, 16>;
std::span<const uint8_t> bytes_of(const qemu_plugin_insn* instruction, InstructionBytes& storage);

}  // namespace barecount::model
