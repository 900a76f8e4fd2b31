#include "host/model/gdb.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <charconv>
#include <cstddef>
#include <cstring>

#include "host/errors.h"

namespace barecount::model {
namespace {

void wait_for_input(const Descriptor& socket, const std::stop_token& stop) {
  constexpr int kStopCheckMilliseconds = 50;
  pollfd request{.fd = socket.number(), .events = POLLIN, .revents = 0};
  do {
    if (stop.stop_requested()) throw Disconnected{};
  } while (poll(&request, 1, kStopCheckMilliseconds) <= 0);
}

std::string to_hex(std::span<const std::byte> bytes) {
  return fmt::format("{:02x}",
                     fmt::join(std::span{reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()}, ""));
}

[[noreturn]] void fail_on_reply(const std::string& reply) {
  throw RunError(fmt::format("QEMU's GDB stub gave the model an unexpected reply, '{:.40}'", reply));
}

uint8_t hex_byte_at(const std::string& reply, size_t position) {
  uint8_t value = 0;
  if (position + 2 > reply.size()) fail_on_reply(reply);
  const char* digits = reply.data() + position;
  if (std::from_chars(digits, digits + 2, value, 16).ptr != digits + 2) fail_on_reply(reply);
  return value;
}

// A stop reply reads "T05thread:01;", with the signal and then the core, counted from 1. "watch:" may follow.
GuestStop parse_stop(const std::string& reply) {
  using enum GuestStop::Cause;
  constexpr std::string_view kTrap = "T05thread:", kInterrupted = "T02thread:";
  const auto core = [&] { return hex_byte_at(reply, kTrap.size()) - 1U; };
  if (reply.starts_with(kTrap))
    return {core(), reply.find("watch:") == std::string::npos ? Breakpoint : Watchpoint};
  if (reply.starts_with(kInterrupted)) return {core(), Request};
  if (reply.starts_with('W') || reply.starts_with('X') || reply.starts_with("T03")) throw Disconnected{};
  fail_on_reply(reply);
}

}  // namespace

GdbListener::GdbListener(const std::filesystem::path& socket_path)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  const std::string& name = socket_path.native();
  if (name.size() >= sizeof address.sun_path) {
    throw RunError(fmt::format("the path {} is too long for a socket; set TMPDIR to a shorter one", name));
  }
  name.copy(address.sun_path, name.size());
  unlink(name.c_str());
  if (bind(socket_.number(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(socket_.number(), 1) != 0) {
    throw RunError(fmt::format("the model cannot listen on {}: {}", name, std::strerror(errno)));
  }
}

Descriptor GdbListener::accept(const std::stop_token& stop) const {
  wait_for_input(socket_, stop);
  Descriptor connection{accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC)};
  if (!connection.is_open())
    throw RunError(fmt::format("the model cannot reach QEMU: {}", std::strerror(errno)));
  return connection;
}

Gdb::Gdb(const GdbListener& listener, const std::stop_token& stop)
    : stop_(stop), socket_(listener.accept(stop)) {}

// Any byte stops a running guest, and one that has just stopped by itself ignores it.
GuestStop Gdb::resume(const std::function<bool()>& should_stop) {
  send("c");
  pollfd request{.fd = socket_.number(), .events = POLLIN, .revents = 0};
  while (should_stop && incoming_.find('$') == std::string::npos && !stop_.stop_requested()) {
    if (poll(&request, 1, 1) > 0) {
      read_more();
    } else if (should_stop()) {
      outgoing_ = "\x03";
      flush();
      break;
    }
  }
  return parse_stop(receive());
}

void Gdb::step(unsigned core) {
  send(fmt::format("vCont;s:{:x}", core + 1));
  parse_stop(receive());
}

void Gdb::ask_for_bytes(const std::string& packet, std::span<std::byte> bytes) {
  send(packet);
  const std::string reply = receive();
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = std::byte{hex_byte_at(reply, 2 * i)};
}

void Gdb::write_registers(const Registers& registers) {
  post("G" + to_hex(std::as_bytes(std::span{&registers, 1}).first(offsetof(Registers, cs))));
}

void Gdb::write_memory(uint64_t address, std::span<const std::byte> bytes) {
  post(fmt::format("M{:x},{:x}:{}", address, bytes.size(), to_hex(bytes)));
}

void Gdb::write_physical(uint64_t address, uint32_t value) {
  use_physical_addresses(true);
  write_memory(address, std::as_bytes(std::span{&value, 1}));
  use_physical_addresses(false);
}

// Each piece of the output is a packet: "O", then hexadecimal.
std::string Gdb::monitor(const std::string& command) {
  std::string output;
  send("qRcmd," + to_hex(std::as_bytes(std::span{command})));
  for (std::string reply = receive(); reply != "OK"; reply = receive()) {
    if (!reply.starts_with('O')) fail_on_reply(reply);
    for (size_t i = 1; i < reply.size(); i += 2) output += static_cast<char>(hex_byte_at(reply, i));
  }
  return output;
}

// The stub takes the start of a packet for an acknowledgement of its last, so none is ever sent.
void Gdb::post(const std::string& packet) {
  uint8_t checksum = 0;
  for (const char letter : packet) checksum = static_cast<uint8_t>(checksum + letter);
  outgoing_ += fmt::format("${}#{:02x}", packet, checksum);
  ++unconfirmed_;
}

void Gdb::flush() {
  while (!outgoing_.empty()) {
    const ssize_t sent = ::send(socket_.number(), outgoing_.data(), outgoing_.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) throw Disconnected{};
    if (sent > 0) outgoing_.erase(0, static_cast<size_t>(sent));
  }
}

// Leaves only this packet's reply to be received.
void Gdb::send(const std::string& packet) {
  post(packet);
  flush();
  while (--unconfirmed_ > 0) {
    const std::string reply = receive();
    if (reply.starts_with('W')) throw Disconnected{};
    if (reply != "OK") fail_on_reply(reply);
  }
}

std::string Gdb::receive() {
  for (;;) {
    const size_t start = incoming_.find('$');
    const size_t end = incoming_.find('#', start);
    if (end != std::string::npos && end + 3 <= incoming_.size()) {
      std::string reply = incoming_.substr(start + 1, end - start - 1);
      incoming_.erase(0, end + 3);
      return reply;
    }
    wait_for_input(socket_, stop_);
    read_more();
  }
}

void Gdb::read_more() {
  char buffer[4096];
  const ssize_t received = recv(socket_.number(), buffer, sizeof buffer, 0);
  if (received == 0 || (received < 0 && errno != EINTR)) throw Disconnected{};
  if (received > 0) incoming_.append(buffer, static_cast<size_t>(received));
}

}  // namespace barecount::model
