#include "host/linux/runner/clock_readings.h"

#include "host/linux/runner/mapped_files.h"

namespace barecount::under_linux {
namespace {

// i386 has a second form of several, for a time of 64 bits.
bool tells_the_time(std::string_view name) {
  constexpr std::string_view kNames[] = {"clock_gettime", "gettimeofday",   "time",     "times",
                                         "getrusage",     "getitimer",      "adjtimex", "clock_adjtime",
                                         "timer_gettime", "timerfd_gettime"};
  if (name.ends_with("64")) name.remove_suffix(2);
  return std::ranges::count(kNames, name) != 0;
}

std::set<uint64_t> clock_functions_in(Bytes vdso) {
  constexpr std::string_view kPrefix = "__vdso_";
  const Result<ElfReader> elf = ElfReader::open(vdso);
  if (!elf.ok()) throw RunError{as_string("its vDSO cannot be read: ", elf.failure().reason)};
  std::set<uint64_t> offsets;
  for (uint64_t index = 0; const auto symbol = elf.value().symbol(index, SHT_DYNSYM); ++index) {
    if (symbol->name.starts_with(kPrefix) && tells_the_time(symbol->name.substr(kPrefix.size())))
      offsets.insert(symbol->value);
  }
  return offsets;
}

}  // namespace

bool is_clock_call(const SystemCall& call) { return tells_the_time(system_call_name(call.abi, call.number)); }

bool VdsoClocks::begin_at(uint64_t address, Width width, const Tracee& tracee, CodeMap& map) {
  constexpr size_t kMostVdsoBytes = 64 << 10;
  const CodeAddress place = map.place_of(address);
  if (place.file() == CodeAddress::kNoFile || map.file(place.file()).path != kVdso) return false;
  if (!offsets_.contains(width))
    offsets_[width] = clock_functions_in(as_bytes(tracee.read(address - place.address(), kMostVdsoBytes)));
  return offsets_[width].contains(place.address());
}

}  // namespace barecount::under_linux
