// What one run of one program yields.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "kernel/core/plan/conditions.h"
#include "kernel/core/pmu/pmu.h"
#include "kernel/core/program/markers.h"
#include "kernel/core/program/transcript.h"

namespace barecount {

using Pass = std::span<const Assignment>;
using Readings = std::array<int64_t, kMaxCountersInPass>;  // In the order of the pass.

// What barecount itself puts inside a window. Each has its own cost in each event.
enum class Crossing : uint8_t { Entry, Int80, Syscall, Marker, FastMarker };
inline constexpr std::array kCrossings{Crossing::Entry, Crossing::Int80, Crossing::Syscall, Crossing::Marker,
                                       Crossing::FastMarker};

template <class T>
struct PerCrossing {
  std::array<T, kCrossings.size()> values{};

  T& operator[](Crossing crossing) { return values[static_cast<size_t>(crossing)]; }
  const T& operator[](Crossing crossing) const { return values[static_cast<size_t>(crossing)]; }
};

// What happened while the counters ran, besides the program's own work.
struct Dose {
  PerCrossing<int64_t> crossings;
  int64_t interrupts = 0, interrupts_after_progress = 0;
  int64_t faults = 0, vmexits = 0;
  std::optional<int64_t> skid;  // How far the count had passed its mark when the overflow interrupt came.
  int64_t rep_instructions = 0, rep_iterations = 0;  // Known only when single-stepping.
};

inline constexpr std::string_view kWholeProgram = "whole", kUnnamedRegion = "marked";

struct Region {
  Text<kMaxRegionNameBytes> name;
  Readings readings{};
  Dose dose;
  uint64_t stretches = 0;    // How often the meter was started for it.
  uint64_t fast_record = 0;  // Its address in the program, for a region that reads the counter itself.
};

struct Sample {
  FixedVector<Region, kMaxRegions + 1> regions;  // In the order in which they began. At least one.
  uint32_t smis = 0, nmis = 0;
  std::optional<Failure> program_failure;  // It faulted, or its exit status was not 0.

  bool disturbed() const { return smis != 0 || nmis != 0; }
};

struct Trial {
  const Program& program;
  std::string_view name = {}, arguments = {};
  Transcript* transcript = nullptr;
  Conditions conditions = {};
  unsigned timeout_seconds = 0;
  uint64_t ticks_per_second = 0;
  bool in_guest = false;
  uint32_t kernel_turns = 0;  // Known work for ring 0, inside the window.
};

}  // namespace barecount
