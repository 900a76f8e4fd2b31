#include "tests/stage/server.h"

#include <fmt/core.h>
#include <netinet/in.h>

#include "kernel/core/base/text.h"
#include "tests/support/keys.h"

namespace barecount::testing {
namespace {

std::string checked(const Finished& command) {
  if (command.status != 0) throw std::runtime_error{command.output + command.errors};
  return command.output;
}

unsigned free_port() {
  const Descriptor probe{socket(AF_INET, SOCK_STREAM, 0)};
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe.number(), generic, size) != 0 || getsockname(probe.number(), generic, &size) != 0)
    throw file_error("find", "a free port");
  return ntohs(address.sin_port);
}

}  // namespace

ServerDisk::ServerDisk() {
  const std::string depends =
      checked(run_to_end({{"apt-cache", "depends", "linux-image-cloud-amd64"}, {"LC_ALL=C"}}));
  std::string_view rest = std::string_view{depends}.substr(depends.find("linux-image-", 1));
  const Path packages = unpacked_packages({std::string{take_until(rest, "\n")}, "busybox-static",
                                           "dropbear-bin", "libtomcrypt1", "libtommath1", "efibootmgr",
                                           "libefivar1", "libefiboot1", "libpopt0"});
  create_symlink(packages, folder_ / "packages");
  checked(run_to_end({{"tests/stage/make-guest", folder_.path(), BUILD_FOLDER "/barecount"}}, kTimeLimit));
}

Words ServerDisk::ssh_options() const {
  return {"-F",
          "/dev/null",
          "-i",
          folder_ / "key",
          "-oIdentitiesOnly=yes",
          "-oIdentityAgent=none",
          "-oBatchMode=yes",
          "-oStrictHostKeyChecking=no",
          "-oUserKnownHostsFile=/dev/null",
          "-oLogLevel=ERROR"};
}

Server::Server(const ServerDisk& disk) : disk_(disk), port_(free_port()) {
  checked(run_to_end(
      {{"cp", "--sparse=always", disk.image(), "/usr/share/OVMF/OVMF_VARS_4M.fd", folder_.path()}}));
}

// It has no monitor, and ends by itself within the hour.
void Server::power_on(bool has_slow_disk) {
  seen_ = serial_.size();
  qemu_.emplace(Command{{"timeout",
                         "3600",
                         "qemu-system-x86_64",
                         "-nodefaults",
                         "-display",
                         "none",
                         "-accel",
                         "tcg",
                         "-m",
                         "512",
                         "-serial",
                         "stdio",
                         "-drive",
                         "if=pflash,format=raw,readonly=on,file=/usr/share/OVMF/OVMF_CODE_4M.fd",
                         "-drive",
                         "if=pflash,format=raw,file=OVMF_VARS_4M.fd",
                         "-drive",
                         fmt::format("if=none,id=disk,format=raw,file=disk.img,throttling.iops-write={}",
                                     has_slow_disk ? 2 : 0),
                         "-device",
                         "nvme,drive=disk,serial=1,bootindex=0",
                         "-netdev",
                         fmt::format("user,id=lan,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:{}-:22", port_),
                         "-device",
                         "virtio-net-pci,netdev=lan,romfile=",
                         "-device",
                         "virtio-rng-pci"},
                        {},
                        folder_.path()});
}

void Server::listen() {
  const std::optional<std::string> more = qemu_->read(Clock::now() + std::chrono::milliseconds{20});
  if (more == "") throw std::runtime_error{"QEMU ended\n" + serial_ + qemu_->errors()};
  serial_ += more.value_or("");
}

void Server::wait_for(const std::string& text) {
  for (const auto deadline = Clock::now() + kTimeLimit; serial_.find(text, seen_) == std::string::npos;
       listen()) {
    if (Clock::now() > deadline) throw std::runtime_error{"it never said " + text + '\n' + serial_};
  }
  seen_ = serial_.find(text, seen_) + text.size();
}

Words Server::ssh() const {
  Words words = disk_.ssh_options();
  words.insert(words.begin(), "ssh");
  words.insert(words.end(), {"-p", std::to_string(port_), "root@127.0.0.1"});
  return words;
}

Finished Server::run(const std::string& script) const {
  Words words = ssh();
  words.push_back("PATH=$PATH:/opt; " + script);
  return run_to_end({words}, kTimeLimit);
}

std::string Server::output_of(const std::string& script) const { return checked(run(script)); }

void Server::copy_in(const Path& file) const {
  Words words = ssh();
  words.push_back(fmt::format("cat >{0}; chmod +x {0}; sync", file.filename().string()));
  checked(run_to_end({{"sh", "-c", shell_quoted(words) + " <" + shell_quoted({file})}}, kTimeLimit));
}

std::string Server::boot_state() const {
  return output_of(
      "find /boot/efi | sort; find /boot/efi -type f | sort | xargs md5sum; efibootmgr -v; "
      "md5sum /sys/firmware/efi/efivars/Boot*");
}

}  // namespace barecount::testing
