// The lines of a plan that hold for the whole boot, wherever they stand.
#pragma once

#include <optional>
#include <string_view>

#include "kernel/core/base/result.h"

namespace barecount {

// A 16550.
struct UartPlace {
  uint64_t address = 0;
  unsigned stride = 0;  // Bytes from one register to the next in memory. 0 for I/O ports.
  unsigned baud = 0;    // 0 keeps the firmware's.

  bool operator==(const UartPlace&) const = default;
};

inline constexpr unsigned kFastestBaud = 115200;

enum class Saving : uint8_t { EachPass, AtEnd, Off };
enum class Rotation : uint8_t { None, Left, Right };

struct BootSettings {
  bool uses_serial = true;
  bool has_joint_proof = true;
  std::optional<UartPlace> serial;
  Saving saving = Saving::EachPass;
  unsigned page_seconds = 5;
  Rotation rotation = Rotation::None;

  // Nothing if `keyword` is not one of these settings.
  std::optional<Status> apply(std::string_view keyword, std::string_view value);

 private:
  Status apply_serial(std::string_view words);
};

BootSettings boot_settings_in(std::string_view plan);

// A plan's line for each setting that is not at its default.
void put(Sink& sink, const BootSettings& settings);

}  // namespace barecount
