// Native event names, through libpfm4.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace barecount {

// The tables of the kernel's CPUs that this build of libpfm4 has.
const std::vector<std::string>& native_tables();

struct NativeCode {
  uint64_t code = 0;  // As in CounterEvent.
  std::optional<uint64_t> second_value = {};
  bool needs_tagging = false;  // NetBurst: it counts tags, or its ESCR is not one of a plain pair.
  std::string full_name = {};  // With its default unit masks, and without modifiers.
};

// Nothing where the table lacks the name. Any rings in the name are left out of the code.
std::optional<NativeCode> encode_native(const std::string& table, std::string_view name);

struct NativeEvent {
  std::set<std::string> umasks;      // Of all the tables.
  bool is_bare_on_some_cpu = false;  // It has no unit mask there.
};
using NativeEvents = std::map<std::string, NativeEvent>;
NativeEvents native_events(const std::vector<std::string>& tables);

}  // namespace barecount
