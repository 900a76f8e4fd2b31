#include "host/model/linux/guest.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "host/errors.h"
#include "host/model/linux/init/init.h"
#include "host/qemu/machine.h"
#include "host/system/library.h"
#include "host/system/process.h"
#include "kernel/core/base/text.h"

namespace barecount::model {
namespace {

// nokaslr keeps the cached symbol addresses valid. The watchdogs would take the model's stops for hangs.
// The rest only saves time.
constexpr const char* kKernelArguments =
    "console=ttyS1 quiet panic=-1 nokaslr nosoftlockup tsc=reliable no_timer_check "
    "rcupdate.rcu_cpu_stall_suppress=1 sysctl.kernel.sched_rt_runtime_us=-1 mitigations=off "
    "cryptomgr.notests "
    "noreplace-smp";
// It holds a counter, and so keeps the breakpoints armed. It never fires, since the model has no cycles.
constexpr const char *kWithNmiWatchdog = " nmi_watchdog=1", *kWithNoWatchdog = " nowatchdog nmi_watchdog=0";

Path build_initramfs(const LinuxGuest& guest, const TemporaryFolder& work) {
  const Path root = work / "root";
  const auto add = [&](const Path& name, const Path& source) {
    create_directories((root / name.relative_path()).parent_path());
    create_symlink(absolute(source), root / name.relative_path());
  };
  add("/init", library_file("linux-init"));
  for (const auto& [name, source] : guest.files) add(name, source);
  for (size_t i = 0; i < guest.modules.size(); ++i)
    add(Path{kModuleFolder} / fmt::format("{:04}-{}", i, guest.modules[i].filename().string()),
        guest.modules[i]);
  std::string words;
  for (const std::string& word : guest.command) words += word + '\0';
  write_file(root / Path{kCommandFile}.relative_path(), words);

  const Finished cpio = run_to_end({{"sh", "-c",
                                     "find -L . -print0 | cpio --null --create --format=newc --dereference "
                                     "--owner=0:0 --quiet >../initramfs"},
                                    {},
                                    root});
  if (cpio.status != 0)
    throw RunError{"cannot make the initramfs, which takes cpio: " + std::string{trim(cpio.errors)}};
  const Descriptor initramfs{open((work / "initramfs").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)};
  write_all(initramfs.number(), guest.more_files, "the initramfs");
  return work / "initramfs";
}

}  // namespace

// ldd's lines read "libc.so.6 => /lib/libc.so.6 (0x7f...)", or for the loader "/lib64/ld.so (0x7f...)".
void LinuxGuest::add_libraries_of(const Path& program) {
  const std::string listing = run_to_end({{"ldd", absolute(program)}, {"LC_ALL=C"}}).output;
  for (std::string_view rest = listing; !rest.empty();) {
    const std::string_view line = take_until(rest, "\n");
    const size_t start = line.find('/'), end = line.rfind(" (0x");
    if (start >= end || end == std::string_view::npos) continue;
    const Path library = line.substr(start, end - start);
    files[library.lexically_normal()] = library;
  }
  if (const Path index = "/etc/ld.so.cache"; exists(index)) files[index] = index;
}

std::vector<std::string> linux_qemu_command(const Path& kernel, const LinuxGuest& guest,
                                            const TemporaryFolder& work) {
  return bare_qemu_command(
      "qemu-system-x86_64",
      {{"-m", "2G", "-serial", "stdio", "-serial", "file:/dev/stderr"},
       {"-kernel", kernel, "-append",
        std::string{kKernelArguments} + (guest.has_nmi_watchdog ? kWithNmiWatchdog : kWithNoWatchdog)},
       {"-initrd", build_initramfs(guest, work)}});
}

}  // namespace barecount::model
