// One key for all the spellings of an event: portable, perf's, PAPI's, native and raw.
#pragma once

#include <map>
#include <tuple>

#include "host/compare/results.h"

namespace barecount::compare {

// Nothing for a CPU that the tables do not know.
std::optional<Uarch> uarch_of(const LoadedMachine& machine, CoreType core_type);

class EventKeys {
 public:
  explicit EventKeys(Names& names) : names_(names) {}

  // `machine` gives codes their meaning. Where a CPU has two codes for one portable name, the first that is
  // asked about gets the name as its key, so ask about the baseline's first.
  Name key_of(const LoadedMachine& machine, CoreType core_type, const EventFields& event);

 private:
  using Cpu = std::tuple<std::string_view, std::optional<uint32_t>, std::optional<uint32_t>,
                         CoreType>;  // Vendor, family, model.
  using Code = std::optional<uint64_t>;

  std::string term_key(const LoadedMachine& machine, CoreType core_type, std::string_view text,
                       std::optional<Portable> meaning, Code code);

  Names& names_;
  std::map<std::tuple<const LoadedMachine*, CoreType, const void*, std::optional<Portable>, Code, Code>, Name>
      known_;
  std::map<std::pair<Cpu, uint64_t>, std::string> by_code_;
  std::set<std::pair<Cpu, std::string>> with_code_;
  std::map<std::pair<Cpu, std::string>, std::string> by_spelling_;
};

}  // namespace barecount::compare
