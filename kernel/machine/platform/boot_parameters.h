// What the kernel knows of its boot, whichever loader started it.
#pragma once

#include <optional>
#include <string_view>

#include "kernel/core/base/bytes.h"
#include "kernel/core/base/ranges.h"
#include "kernel/core/base/text.h"

namespace barecount {

struct Framebuffer {
  struct Channel {
    uint8_t shift = 0, bits = 0;
  };

  uint64_t address = 0;
  uint32_t pitch = 0, width = 0, height = 0;
  uint8_t bits_per_pixel = 0;
  bool is_text = false;
  std::array<Channel, 3> channels{};  // Red, green and blue.

  Range memory() const { return {address, address + uint64_t{pitch} * height}; }
};

// As the BIOS numbers it, and the place of GRUB's partition in its table.
struct BootDrive {
  uint32_t drive, partition;
};

// The physical addresses that UEFI gives to an application.
struct UefiHandles {
  uint64_t system_table, image;
};

// Where `barecount stage` puts its files on the EFI system partition.
inline constexpr std::string_view kStagedFolder = "EFI/barecount";

// From the menu entry, or from the command that made the image. Each is a word of the command line.
struct BootOptions {
  bool quiet = false, nosave = false, onecore = false;
  bool readonly = false;  // A CD, or the network.
  bool staged = false;    // The results folder is in kStagedFolder, and every ending is a reset.
  bool svga = false;      // The application asks for 800 x 600. With Multiboot2, GRUB sets the mode.
  Text<280> suite;        // suite=PATH takes the rest of the line, for the application to load.

  // Ignores a word that it does not know, since firmware passes words of its own.
  void add(std::string_view command_line);
};

struct BootParameters {
  BootOptions options;
  std::optional<Framebuffer> framebuffer;
  Bytes rsdp;
  bool is_uefi = false;
  bool has_plan_inside = false;              // The application's. No file beside it is then obeyed.
  std::optional<UefiHandles> boot_services;  // While they are alive.
  std::optional<BootDrive> boot_drive;
};

}  // namespace barecount
