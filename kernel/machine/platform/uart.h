// A 16550 at an I/O port or in memory, 8N1. With none, writing does nothing, and a stuck one is not waited
// for.
#pragma once

#include "kernel/core/base/bytes.h"
#include "kernel/core/plan/boot_settings.h"
#include "kernel/machine/platform/board.h"
#include "kernel/machine/platform/physical.h"

namespace barecount {

// The firmware's console, if its SPCR table names a 16550.
std::optional<UartPlace> console_in(Bytes spcr);

class Uart final : public Sink {
 public:
  Uart(Board& board, PhysicalMemory& memory) : board_(board), memory_(memory) {}

  // Takes the first that answers of the plan's port, the firmware's console, COM1 and COM2.
  void open(const BootSettings& settings, Bytes spcr);
  const std::optional<UartPlace>& place() const { return place_; }

  void write(std::string_view text) override;

 private:
  bool try_to_open(const UartPlace& place);
  uint8_t read_register(unsigned index);
  void write_register(unsigned index, unsigned value);
  void send(char letter);

  Board& board_;
  PhysicalMemory& memory_;
  std::optional<UartPlace> place_;
  volatile uint8_t* registers_ = nullptr;
  bool is_stuck_ = false;
  unsigned stalls_ = 0;
};

}  // namespace barecount
