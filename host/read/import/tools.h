// The tools whose output is read, as a `machine` record names them.
#pragma once

#include <string_view>

namespace barecount::import {

inline constexpr std::string_view kPerf = "perf stat", kExpBbv = "exp-bbv", kLackey = "lackey",
                                  kCachegrind = "Cachegrind", kCallgrind = "Callgrind", kLikwid = "likwid",
                                  kPapi = "PAPI", kPfmon = "pfmon", kCsv = "CSV";
inline constexpr std::string_view kTools[] = {kPerf,   kExpBbv, kLackey, kCachegrind, kCallgrind,
                                              kLikwid, kPapi,   kPfmon,  kCsv};

// In our own CSV, the status of a row that stands for the rest of its run.
inline constexpr std::string_view kCutShort = "cut short";

// Valgrind's tools read no counter, and see user mode only.
constexpr bool is_simulator(std::string_view tool) {
  return tool == kExpBbv || tool == kLackey || tool == kCachegrind || tool == kCallgrind;
}

}  // namespace barecount::import
