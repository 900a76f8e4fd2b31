// Result files in memory. A million records must fit, so each keeps only what a comparison needs, each text
// is kept once, and lists sit in one arena.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "host/compare/names.h"
#include "host/read/import/tools.h"
#include "host/records/stored_record.h"

namespace barecount::compare {

struct LoadedMachine : MachineRecord {
  std::string_view source_name = "unknown";
  std::shared_ptr<void> memory = {};
  // The baseline of --expected is no machine, but takes the CPU and the effects of one.
  bool is_expectation = false;
  const LoadedMachine* effects_machine = nullptr;
  CoreType effects_core_type = CoreType::Uniform;

  bool is_bare() const { return source && source <= Source::VmOnModel; }  // It runs our image.
  bool is_simulated() const { return import::is_simulator(tool); }
  bool is_import() const { return source == Source::Import; }
  bool is_model() const { return is_on_model(source) || from_model == true; }
};

struct LoadedRun {
  Name id;
  size_t file = 0;
  const LoadedMachine* machine = nullptr;
  Name no_counters = {};         // Why its PMU could count nothing.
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
  Name benchmark, hash, region, conditions;  // The region is empty for the whole program.
  Name status = {}, caveat = {};
  Name program = {};  // The hash, or with --by-name the name; then the inputs and the arguments.
  Name parameter = {};
  Name plain_name = {};  // "app" for "app (2)".
  Texts arguments;
  EventFields event;
  CoreFields core;
  std::optional<int64_t> expected, correction = {}, copies = {};
  Name event_key = {};                      // The same for each spelling of one event.
  Integers samples = {}, invocations = {};  // None for a time or an energy.
  const Doses* doses = nullptr;
  uint16_t column = 0;
  Width width = Width::Bits64;
  bool serves_study = false, is_estimate = false;
  bool is_dose_point = false;  // It says nothing that the findings of its study do not.
  bool holds_cost = false;     // A cost of ours did not repeat, and was left in.
  bool holds_calls = false;    // The first release did not subtract a snippet's system calls.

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

// What a table of machines shows of a `finding` record.
struct LoadedFinding {
  const LoadedRun* run;
  CoreType core_type;
  Name event;
  std::optional<bool> recommended;
  std::optional<int64_t> largest_skid, missed, smis_per_second;  // The last in thousandths.
  bool are_gaps;                                                 // The CPU cannot count SMIs.
};

struct ProgramNotes {
  bool uses_linux_libraries = false;  // It is dynamic, and ran in Linux's own world.
  Name libraries;                     // Their hashes.
  Texts notes;
  Name command;  // As another tool printed it.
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
  std::deque<LoadedFinding> findings;
  std::map<std::pair<const LoadedRun*, Name>, ProgramNotes> programs;  // By benchmark, where there are any.

  std::pmr::monotonic_buffer_resource arena;
};

}  // namespace barecount::compare
