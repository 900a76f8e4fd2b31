// Linux, Documentation/ABI/testing/sysfs-bus-event_source-devices-format.
#include "host/linux/driver.h"

#include <filesystem>

#include "host/linux/system.h"
#include "kernel/core/cpu/bits.h"

namespace barecount::under_linux {
namespace {

using Entries = std::filesystem::directory_iterator;

// In a list such as "0-7,16".
bool is_listed(std::string_view list, uint64_t number) {
  while (!list.empty()) {
    std::string_view range = take_until(list, ",");
    const auto first = parse_digits(take_until(range, "-"), 10);
    const auto last = range.empty() ? first : parse_digits(range, 10);
    if (first && last && *first <= number && number <= *last) return true;
  }
  return false;
}

// Each file names a field's bits, as in "config:8-15,40-47". Those of config1 are no part of a code.
uint64_t bits_in_formats(const std::filesystem::path& folder) {
  uint64_t bits = 0;
  std::error_code missing;
  for (const auto& format : Entries{folder, missing}) {
    const std::string line = file_line(format.path());
    std::string_view list = line;
    if (take_until(list, ":") != "config") continue;
    for (unsigned position = 0; position < 64; ++position)
      bits |= is_listed(list, position) ? bit(position) : 0;
  }
  return bits;
}

// A hybrid CPU has cpu_core, cpu_atom and perhaps cpu_lowpower. Any other has cpu, with no list.
bool serves(const std::filesystem::path& source, unsigned core) {
  const std::string name = source.filename(), cores = file_line(source / "cpus");
  return name == "cpu" ? cores.empty() || is_listed(cores, core)
                       : name.starts_with("cpu_") && is_listed(cores, core);
}

}  // namespace

Status LinuxDriver::accepts(uint64_t code) const {
  if ((code & ~known_bits) == 0) return Done{};
  return fail("this Linux would cut code ", Hex{code}, " to ", Hex{code & known_bits},
              ", which is another event: use a Linux that knows this CPU");
}

Status LinuxDriver::accepts(const SecondRegister& second) const {
  const bool is_known = is_response_register(second.msr)
                            ? fields.contains("offcore_rsp") || fields.contains("offmodule_rsp")
                            : fields.contains("frontend");
  if (second.msr == 0 || is_known) return Done{};
  return fail("this Linux would not set the event's second register, ", Msr{second.msr},
              ": use a Linux that knows this CPU");
}

std::optional<LinuxDriver> find_driver(const std::string& event_sources, unsigned core) {
  std::error_code missing;
  for (const std::filesystem::path& source : Entries{event_sources, missing}) {
    const auto type = serves(source, core) ? parse_number(file_line(source / "type")) : std::nullopt;
    if (!type) continue;
    LinuxDriver driver{static_cast<uint32_t>(*type), file_line(source / "caps/pmu_name"),
                       bits_in_formats(source / "format")};
    for (const auto& format : Entries{source / "format", missing})
      driver.fields.insert(format.path().filename());
    return driver;
  }
  return std::nullopt;
}

std::vector<uint64_t> opening_order(std::span<const Assignment> pass) {
  std::vector<Assignment> sorted{pass.begin(), pass.end()};
  std::ranges::stable_sort(sorted, {},
                           [](const Assignment& one) { return std::popcount(one.event.counters); });
  std::vector<uint64_t> codes;
  for (const Assignment& one : sorted) {
    if (std::ranges::find(codes, one.event.code) == codes.end()) codes.push_back(one.event.code);
  }
  return codes;
}

}  // namespace barecount::under_linux
