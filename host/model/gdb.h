// A client for QEMU's GDB stub, with as few round trips as it allows.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <stop_token>
#include <string>

#include "host/system/descriptor.h"

namespace barecount::model {

// The start of the stub's register file, which has this layout in every CPU mode.
struct Registers {
  uint64_t rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, r8_to_r15[8], rip;
  uint32_t eflags, cs, ss;
};

struct PagingRegisters {
  uint64_t cr0, cr2, cr3, cr4, cr8, efer;
};

struct GuestStop {
  enum class Cause : uint8_t { Breakpoint, Watchpoint, Request };
  unsigned core;
  Cause cause;
};

// Thrown by every call once QEMU has gone or a stop is requested.
struct Disconnected {};

class GdbListener {
 public:
  explicit GdbListener(const std::filesystem::path& socket_path);
  Descriptor accept(const std::stop_token& stop) const;

 private:
  Descriptor socket_;
};

// Registers and memory are those of the core that stopped last.
class Gdb {
 public:
  Gdb(const GdbListener& listener, const std::stop_token& stop);

  void set_breakpoint(uint64_t address);
  void clear_breakpoint(uint64_t address);
  // Stops the guest after each instruction that writes there.
  void set_watchpoint(uint64_t address);
  // Runs all cores up to the next breakpoint or watchpoint, or until `should_stop`, which is asked every
  // millisecond, says so.
  GuestStop resume(const std::function<bool()>& should_stop = {});
  void step(unsigned core);

  Registers read_registers();
  void write_registers(const Registers& registers);
  PagingRegisters read_paging_registers();
  // Of at most 2 KiB.
  void read_memory(uint64_t address, std::span<std::byte> bytes);
  void read_physical(uint64_t address, std::span<std::byte> bytes);
  void write_memory(uint64_t address, std::span<const std::byte> bytes);
  void write_physical(uint64_t address, uint32_t value);

  // What QEMU's monitor prints for that command.
  std::string monitor(const std::string& command);

 private:
  void post(const std::string& packet);
  std::string ask(const std::string& packet);
  void flush();
  void send(const std::string& packet);
  std::string receive();
  void read_more();

  std::stop_token stop_;
  Descriptor socket_;
  std::string outgoing_, incoming_;
  unsigned unconfirmed_ = 0;  // Posted packets whose OK is still to come.
};

}  // namespace barecount::model
