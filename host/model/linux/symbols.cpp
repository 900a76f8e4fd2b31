#include "host/model/linux/symbols.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/errors.h"
#include "host/model/linux/debian_kernel.h"
#include "host/model/linux/guest.h"
#include "host/model/linux/init/init.h"
#include "host/system/process.h"
#include "host/system/terminal.h"
#include "kernel/core/base/checksums.h"

namespace barecount::model {
namespace {

constexpr size_t kMaxKernelBytes = size_t{256} << 20, kMaxListBytes = size_t{1} << 20;

// Lines such as "ffffffff81000000 T _text".
LinuxSymbols parse_symbols(std::string_view list) {
  LinuxSymbols symbols;
  while (!list.empty()) {
    std::string_view line = take_until(list, "\n");
    const std::string_view digits = take_until(line, " ");
    const std::optional<uint64_t> address = parse_digits(digits, 16);
    take_until(line, " ");
    if (address && digits.size() == 16) symbols[std::string{line}].push_back(*address);
  }
  return symbols;
}

Finished print_symbols(const Path& kernel, const std::vector<std::string>& names) {
  LinuxGuest guest{.files = {}, .command = names};
  guest.command.insert(guest.command.begin(), kPrintSymbols);
  const TemporaryFolder work;
  std::vector<std::string> qemu = linux_qemu_command(kernel, guest, work);
  qemu.insert(qemu.end(), {"-accel", "tcg"});
  return run_to_end({qemu});
}

}  // namespace

LinuxSymbols find_symbols(const Path& kernel, const std::vector<std::string>& names) {
  const auto first_missing = [&](const LinuxSymbols& symbols) {
    return std::ranges::find_if(names, [&](const std::string& name) { return !symbols.contains(name); });
  };
  const Path cache = linux_cache();
  const Path kept =
      cache / fmt::format("symbols-{:08x}", extend_crc32(0, read_file(kernel, kMaxKernelBytes)));
  LinuxSymbols symbols = parse_symbols(exists(kept) ? read_file(kept, kMaxListBytes) : "");
  if (first_missing(symbols) == names.end()) return symbols;

  tell(fmt::format("booting {} once to learn its addresses", kernel.filename().string()));
  const Finished boot = print_symbols(kernel, names);
  symbols = parse_symbols(boot.output);
  if (symbols.empty()) {
    throw RunError{
        fmt::format("{} does not boot; remove it if it is damaged: {}", kernel.string(), trim(boot.errors))};
  }
  if (const auto missing = first_missing(symbols); missing != names.end()) {
    throw RunError{fmt::format(
        "{} lacks the symbol {}, which the model needs: put the cloud kernel of Debian 12 or 13 in {}, or "
        "configure yours as docs/model.md says",
        kernel.string(), *missing, cache.string())};
  }
  const TemporaryFolder work{cache};
  write_file(work / "symbols", boot.output);
  rename(work / "symbols", kept);
  return symbols;
}

}  // namespace barecount::model
