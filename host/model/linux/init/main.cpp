// The first process of Linux on the model: mounts what perf needs, runs one command, and ends the machine.
#include <fcntl.h>
#include <linux/random.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <vector>

#include "host/model/linux/init/init.h"

namespace barecount::model {
namespace {

void mount_at(const char* folder, const char* type) {
  mkdir(folder, 0755);
  if (mount(type, folder, type, 0, nullptr) != 0) std::perror(folder);
}

// The kernel's console is the second port, so that its messages cannot land inside a record.
void send_output_to_the_first_port() {
  dup2(open("/dev/ttyS0", O_WRONLY | O_NOCTTY | O_CLOEXEC), STDOUT_FILENO);
  termios settings{};
  tcgetattr(STDOUT_FILENO, &settings);
  cfmakeraw(&settings);
  cfsetspeed(&settings, B115200);
  tcsetattr(STDOUT_FILENO, TCSANOW, &settings);
}

// So early in a boot getrandom would fail, and glibc would then do other work than on the image.
void declare_enough_entropy() {
  const int bits = 256;
  if (ioctl(open("/dev/urandom", O_WRONLY | O_CLOEXEC), RNDADDTOENTCNT, &bits) != 0)
    std::perror("/dev/urandom");
}

void load_modules() {
  constexpr int kCompressedFile = 4;  // MODULE_INIT_COMPRESSED_FILE
  std::error_code absent;
  for (const auto& file :
       std::set<std::filesystem::path>(std::filesystem::directory_iterator{kModuleFolder, absent}, {})) {
    const int flags = file.extension() == ".ko" ? 0 : kCompressedFile;
    if (syscall(SYS_finit_module, open(file.c_str(), O_RDONLY | O_CLOEXEC), "", flags) != 0)
      std::perror(file.c_str());
  }
}

void print_symbols(const std::vector<std::string>& names) {
  std::ifstream symbols{"/proc/kallsyms"};
  for (std::string line; std::getline(symbols, line);) {
    const std::string_view name = std::string_view{line}.substr(line.rfind(' ') + 1);
    if (std::ranges::find(names, name) != names.end()) std::puts(line.c_str());
  }
  std::fflush(stdout);
}

void run(std::vector<std::string>& words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  if (const int error = posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ)) {
    std::fprintf(stderr, "%s: %s\n", arguments[0], std::strerror(error));
  } else {
    waitpid(child, nullptr, 0);
  }
}

}  // namespace
}  // namespace barecount::model

int main() {
  using namespace barecount::model;
  std::ifstream command{kCommandFile};
  std::vector<std::string> words;
  for (std::string word; std::getline(command, word, '\0');) words.push_back(word);
  if (getpid() != 1 || words.empty()) {
    std::fputs("This is a part of `barecount linux --model`: run that.\n", stderr);
    return 2;
  }
  mount_at("/proc", "proc");
  mount_at("/sys", "sysfs");
  mount_at("/sys/kernel/tracing", "tracefs");
  mount_at("/dev", "devtmpfs");
  for (const char* folder : {"/tmp", "/var", "/var/tmp"}) mkdir(folder, 01777);
  std::error_code absent;
  std::filesystem::current_path("/cwd", absent);
  declare_enough_entropy();
  load_modules();
  send_output_to_the_first_port();
  words[0] == kPrintSymbols ? print_symbols(words) : run(words);
  tcdrain(STDOUT_FILENO);
  tcdrain(STDERR_FILENO);
  reboot(RB_AUTOBOOT);  // QEMU is started with -no-reboot.
}
