// Result files in memory. A million records must fit, so each keeps only what a comparison needs, each text
// is kept once, and lists sit in one arena.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "host/compare/names.h"
#include "host/import/reading.h"
#include "host/records/stored_record.h"

namespace barecount::compare {

struct LoadedMachine : MachineRecord {
  std::string_view source_name = "unknown";
  std::shared_ptr<void> memory = {};

  bool is_bare() const { return source && source <= Source::VmOnModel; }  // It runs our image.
  bool is_simulated() const { return tool == import::kExpBbv || tool == import::kLackey; }
  bool is_import() const { return source == Source::Import; }
  bool is_model() const { return is_on_model(source); }
};

struct LoadedRun {
  Name id;
  size_t file = 0;
  const LoadedMachine* machine = nullptr;
  bool is_first_release = true;  // Then a count with no arguments may have had some.
};

// These explain a difference. Context switches and migrations, which follow them, are only hints.
inline constexpr std::array kCauses{Cause::Entry, Cause::Syscalls, Cause::Interrupts, Cause::Faults};

template <class T, Cause kLast = kCauses.back()>
using ByCause = EnumArray<Cause, T, kLast>;

struct LoadedDose {
  Integers samples;  // One for each of the count's. Empty where the dose is unknown.
  Name how;
  bool is_bound = false, by_int80 = false;
};
using Doses = ByCause<LoadedDose, Cause::Migrations>;

struct LoadedCount {
  const LoadedRun* run = nullptr;
  Name benchmark, hash, region, conditions, status, caveat;  // The region is empty for the whole program.
  Name program;                                              // The hash, the inputs and the arguments.
  Texts arguments;
  EventFields event;
  CoreFields core;
  std::optional<int64_t> expected, correction = {};
  Name event_key = {};                      // The same for each spelling of one event.
  Integers samples = {}, invocations = {};  // None for a time or an energy.
  const Doses* doses = nullptr;
  uint16_t column = 0;
  Width width = Width::Bits64;
  bool serves_study = false, is_estimate = false;
  bool holds_cost = false;   // A cost of ours did not repeat, and was left in.
  bool holds_calls = false;  // The first release did not subtract a snippet's system calls.

  const LoadedMachine& machine() const { return *run->machine; }
  const LoadedDose* dose(Cause cause) const {
    return doses && !(*doses)[cause].samples.empty() ? &(*doses)[cause] : nullptr;
  }
};

// An `effect` record with a `per`, or a `calibration` record under the cause that it measures.
struct LoadedEffect : EffectRecord {
  const LoadedRun* run = nullptr;
  Name cause_name = {};
  bool is_understood = true;  // It has no value from a later release.
  std::optional<Width> calibrated_width = {};
};

struct ProgramNotes {
  bool uses_linux_libraries = false;  // It is dynamic, and ran in Linux's own world.
  Name libraries;                     // Their hashes.
  Texts notes;
};

struct LoadedResults {
  Names names;
  std::vector<std::string> files;
  std::vector<std::string> problems;  // A sentence for each record that was damaged and left out.
  std::map<std::string, LoadedMachine> machines;
  std::deque<LoadedRun> runs;
  std::deque<LoadedCount> counts;
  std::deque<Doses> doses;
  std::deque<LoadedEffect> effects;
  std::map<std::pair<const LoadedRun*, Name>, ProgramNotes> programs;  // By benchmark, where there are any.

  std::pmr::monotonic_buffer_resource arena;
};

}  // namespace barecount::compare
