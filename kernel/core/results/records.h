// The records of a run. docs/results.md describes them.
//
// Each has one list of fields, `fields`, which every writer and reader walks: it calls `field` with each
// name and member. An empty text, list or optional is left out. A record owns none of its texts and lists.
#pragma once

#include <span>
#include <variant>

#include "kernel/core/plan/conditions.h"
#include "kernel/core/plan/settings.h"
#include "kernel/core/program/elf.h"
#include "kernel/core/results/conformance_record.h"
#include "kernel/core/results/study_records.h"

namespace barecount {

inline constexpr unsigned kRecordFormat = 1;
// Raise it when records gain a field whose absence means something, or when a study is corrected.
inline constexpr unsigned kRecordRevision = 3;
inline constexpr std::string_view kWholeProgram = "whole", kUnnamedRegion = "marked",
                                  kCopiesRegion = "copies";

// A JSON number that need not be whole, as it is written. The kernel has no floating point.
struct Decimal {
  std::string_view digits;
};

struct BenchmarkFields {
  std::string_view label = {}, hash = {};
  std::optional<Width> width = {};
  std::optional<ParameterValue> parameter = {};
  std::string_view inputs = {};  // The hash of what it was given.

  static void fields(auto& self, auto& field) {
    field("benchmark", self.label);
    field("hash", self.hash);
    field("width", self.width);
    field("parameters", self.parameter);
    field("inputs", self.inputs);
  }
};

// ---- A count ----

// How often one cause struck in each sample. A list of them is an object, whose keys are the causes.
struct DoseSeries {
  Cause cause = Cause::Entry;
  Integers samples = {}, after_progress = {};
  std::optional<Transition> gate = {};  // Of system calls under Linux.
  std::string_view how = {};
  std::optional<bool> bound = {};  // It may hold more than what struck the program.

  static void fields(auto& self, auto& field) {
    field("samples", self.samples);
    field("after_progress", self.after_progress);
    field("gate", self.gate);
    field("how", self.how);
    field("bound", self.bound);
  }

  bool has_struck() const {
    return std::ranges::any_of(samples, [](int64_t amount) { return amount != 0; });
  }
};

struct DisturbedSample {
  int64_t raw = 0;
  uint32_t smis = 0, nmis = 0;
  std::optional<uint32_t> stray_interrupts = {};

  static void fields(auto& self, auto& field) {
    field("raw", self.raw);
    field("smis", self.smis);
    field("nmis", self.nmis);
    field("stray_interrupts", self.stray_interrupts);
  }
};

struct Figures {
  Verdict verdict = Verdict::Repeatable;
  Integers samples = {};
  std::span<const Decimal> decimal_samples = {};  // In their place, for a time that another tool gave.
  Integers raw = {}, baseline = {};
  std::optional<int64_t> correction = {}, copies = {};
  std::optional<Thousandths> per_copy = {};
  std::optional<Thousandths> spread = {};   // Of that: half the range of the middle half of the samples.
  std::optional<Statistic> statistic = {};  // Unless it is the median.
  std::optional<int64_t> core_mhz = {};
  std::optional<IntegerPair> cost_range = {};
  std::span<const DoseSeries> doses = {};
  std::optional<int64_t> per_host_exit = {};
  Integers less_host_exits = {};           // The samples, less what their `host-exits` dose added.
  std::optional<bool> frozen_in_smm = {};  // SMIs came, and the freeze kept them out of this event.
  std::optional<Thousandths> per_smi = {};
  Integers less_smis = {};  // The samples, less what their `smis` dose added, where each SMI added the same.
  std::optional<Integers> skids = {};
  std::span<const DisturbedSample> disturbed = {};
  std::optional<Decimal> running = {};
  std::optional<int64_t> summed = {};
  Integers invocations = {};

  static void fields(auto& self, auto& field) {
    field("samples", self.samples, self.decimal_samples);
    field("status", self.verdict);
    field("raw", self.raw);
    field("correction", self.correction);
    field("baseline", self.baseline);
    field("copies", self.copies);
    field("per_copy", self.per_copy);
    field("spread", self.spread);
    field("statistic", self.statistic);
    field("core_mhz", self.core_mhz);
    field("cost_range", self.cost_range);
    field("doses", self.doses);
    field("per_host_exit", self.per_host_exit);
    field("less_host_exits", self.less_host_exits);
    field("frozen_in_smm", self.frozen_in_smm);
    field("per_smi", self.per_smi);
    field("less_smis", self.less_smis);
    field("skids", self.skids);
    field("disturbed", self.disturbed);
    field("running", self.running);
    field("summed", self.summed);
    field("invocations", self.invocations);
  }

  const DoseSeries* dose(Cause cause) const {
    const auto found = std::ranges::find(doses, cause, &DoseSeries::cause);
    return found == doses.end() ? nullptr : &*found;
  }
  int64_t dose_in(size_t sample, Cause cause) const {
    const DoseSeries* const series = dose(cause);
    return series && sample < series->samples.size() ? series->samples[sample] : 0;
  }
  int64_t smis_in(size_t sample) const { return dose_in(sample, Cause::Smis); }
  // Or stray interrupts. What those add is never known.
  bool may_hold_nmis() const {
    return verdict != Verdict::Exact && (dose(Cause::Nmis) || dose(Cause::StrayInterrupts));
  }
  // What SMIs added to a sample. Nothing where that is not known.
  std::optional<int64_t> smi_share(size_t sample) const {
    if (smis_in(sample) == 0 || verdict == Verdict::Exact) return 0;
    if (sample < less_smis.size() && less_smis.size() == samples.size())
      return static_cast<int64_t>(static_cast<uint64_t>(samples[sample]) -
                                  static_cast<uint64_t>(less_smis[sample]));
    return (per_smi ? per_smi->value == 0 : frozen_in_smm == true) ? std::optional<int64_t>{0} : std::nullopt;
  }
  bool may_hold_smis() const {
    for (size_t sample = 0; sample < samples.size(); ++sample) {
      if (smi_share(sample) != 0) return true;
    }
    return false;
  }
  // In a guest: whether the host's exits may have added an amount that is not known.
  bool may_hide_host_exits() const {
    return per_host_exit != 0 && (!per_host_exit || cost_range || !dose(Cause::HostExits));
  }
  // No dose struck, and no cost of ours or of a guest's host is left in the samples.
  bool holds_only_the_program(bool is_guest) const {
    const auto has_struck = [&](const DoseSeries& each) {
      return each.cause == Cause::Smis ? may_hold_smis() : each.has_struck();
    };
    return !cost_range && std::ranges::none_of(doses, has_struck) && !(is_guest && may_hide_host_exits());
  }
};

// A number that could not be taken has no place here. It is written with an empty `samples`.
struct Refusal {
  RefusalKind kind = RefusalKind::Failed;
  std::string_view reason = {};

  static void fields(auto& self, auto& field) {
    field("status", self.kind);
    field("reason", self.reason);
  }
};

// `status` tells a reader which.
using CountOutcome = std::variant<Refusal, Figures>;

// One that is not the image's, such as the cgroup of an imported count.
struct OtherCondition {
  std::string_view name, value;
};

struct CountRecord {
  static constexpr std::string_view kType = "count";
  BenchmarkFields benchmark = {};
  std::string_view program = {};  // The file behind the label, for a study.
  Texts arguments = {};
  std::string_view region = {};
  CoreFields core = {};
  Conditions conditions = {};
  std::span<const OtherCondition> other_conditions = {};
  std::optional<Conditions> conditions_asked = {};
  std::optional<Study> study = {};
  EventFields event = {};
  std::optional<bool> speculative = {};
  std::string_view counter = {}, minus_counter = {}, caveat = {}, unit = {}, how = {};
  std::optional<int64_t> expected = {}, disturbed_total = {};
  CountOutcome outcome = {};
  std::string_view name = {};  // The label, without the number that tells runs of one name apart.
  std::string_view swept = {};
  std::span<const SweptValue> swept_values = {};  // The parts of `swept`.
  std::string_view snippet = {};
  std::string_view errata = {};             // The vendor's numbers for the event, as in "SKL091, SKL044".
  std::span<const Portable> meanings = {};  // Of its one or two terms, where a reference can check them.
  std::optional<StepReadingFields> steps = {};

  static void fields(auto& self, auto& field) {
    BenchmarkFields::fields(self.benchmark, field);
    field("name", self.name);
    field("program", self.program);
    field("arguments", self.arguments);
    field("snippet", self.snippet);
    field("swept", self.swept);
    field("swept_values", self.swept_values);
    field("region", self.region);
    CoreFields::fields(self.core, field);
    field("conditions", self.conditions, self.other_conditions);
    field("conditions_asked", self.conditions_asked);
    field("study", self.study);
    EventFields::fields(self.event, field);
    field("speculative", self.speculative);
    field("counter", self.counter);
    field("minus_counter", self.minus_counter);
    field("caveat", self.caveat);
    field("errata", self.errata);
    field("unit", self.unit);
    field("how", self.how);
    field("expected", self.expected);
    field("status", self.outcome);
    field("disturbed_total", self.disturbed_total);
    field("meanings", self.meanings);
    field("steps", self.steps);
  }

  const Figures* figures() const { return std::get_if<Figures>(&outcome); }
  const Refusal* refusal() const { return std::get_if<Refusal>(&outcome); }
};

// ---- The machine, and what was measured of it ----

struct MachineRecord {
  static constexpr std::string_view kType = "machine";
  unsigned format = kRecordFormat;
  std::optional<unsigned> revision = kRecordRevision;
  std::optional<Source> source = {};
  std::string_view label = {}, tool = {}, cpu = {}, vendor = {};
  std::optional<uint32_t> family = {}, model = {}, stepping = {};
  std::optional<Hex> microcode = {};
  std::string_view microarchitecture = {}, hypervisor = {}, kernel = {}, firmware = {}, apic = {},
                   release = {};
  std::optional<bool> boot_services = {}, nmi_watchdog = {}, smt = {}, speclockmap = {};
  std::optional<bool> from_model = {};  // Of an import.
  std::optional<uint64_t> memory = {}, tsc_hz = {};
  Texts options = {};                                      // The model's.
  std::string_view version = {}, date = {}, command = {};  // The host's command adds the last two.

  static void fields(auto& self, auto& field) {
    field("format", self.format);
    field("revision", self.revision);
    field("source", self.source);
    field("label", self.label);
    field("tool", self.tool);
    field("from_model", self.from_model);
    field("cpu", self.cpu);
    field("vendor", self.vendor);
    field("family", self.family);
    field("model", self.model);
    field("stepping", self.stepping);
    field("microcode", self.microcode);
    field("microarchitecture", self.microarchitecture);
    field("hypervisor", self.hypervisor);
    field("kernel", self.kernel);
    field("firmware", self.firmware);
    field("boot_services", self.boot_services);
    field("memory", self.memory);
    field("apic", self.apic);
    field("tsc_hz", self.tsc_hz);
    field("release", self.release);
    field("nmi_watchdog", self.nmi_watchdog);
    field("smt", self.smt);
    field("speclockmap", self.speclockmap);
    field("options", self.options);
    field("version", self.version);
    field("date", self.date);
    field("command", self.command);
  }
};

struct PmuRecord {
  static constexpr std::string_view kType = "pmu";
  CoreFields core = {};
  std::optional<uint32_t> apic_id = {};
  std::string_view microarchitecture = {}, reason = {}, driver = {}, smi_source = {};
  std::optional<Texts> counters = {};
  Texts unproved = {}, notes = {};
  std::optional<bool> guest = {};
  OtherCoreFields others = {};
  std::optional<unsigned> withheld = {};  // By a guest's host.
  std::string_view host_exit_witness = {};
  std::optional<int64_t> l1d_bytes = {}, l1d_ways = {};  // As CPUID has them.
  std::optional<bool> freezes_in_smm = {};               // Unless a condition says otherwise.

  static void fields(auto& self, auto& field) {
    CoreFields::fields(self.core, field);
    field("apic_id", self.apic_id);
    OtherCoreFields::fields(self.others, field);
    field("microarchitecture", self.microarchitecture);
    field("reason", self.reason);
    field("driver", self.driver);
    field("counters", self.counters);
    field("unproved", self.unproved);
    field("smi_source", self.smi_source);
    field("freezes_in_smm", self.freezes_in_smm);
    field("guest", self.guest);
    field("withheld", self.withheld);
    field("host_exit_witness", self.host_exit_witness);
    field("l1d_bytes", self.l1d_bytes);
    field("l1d_ways", self.l1d_ways);
    field("notes", self.notes);
  }
};

// The known loop's reading less the empty program's, so that the cost of entry cancels.
struct ProofRecord {
  static constexpr std::string_view kType = "proof";
  CoreFields core = {};
  std::string_view counter = {}, event = {}, reason = {};
  std::optional<int64_t> expected = {}, measured = {};  // With nothing expected, the count must only grow.
  bool passed = false;

  static void fields(auto& self, auto& field) {
    CoreFields::fields(self.core, field);
    field("counter", self.counter);
    field("event", self.event);
    field("expected", self.expected);
    field("measured", self.measured);
    field("passed", self.passed);
    field("reason", self.reason);
  }
};

struct CalibrationRecord {
  static constexpr std::string_view kType = "calibration";
  CoreFields core = {};
  EventFields event = {};  // Its label is its portable name.
  std::string_view counter = {};
  std::optional<Width> width = {};
  Transition transition = Transition::Entry;
  int64_t least = 0, most = 0;
  bool exact = false;

  static void fields(auto& self, auto& field) {
    CoreFields::fields(self.core, field);
    EventFields::fields(self.event, field);
    field("counter", self.counter);
    field("width", self.width);
    field("cost", self.transition);
    field("least", self.least);
    field("most", self.most);
    field("exact", self.exact);
  }
};

// What known work in ring 3 and in ring 0 added to instructions under each filter, in the order of Rings.
struct RingFilterRecord {
  static constexpr std::string_view kType = "ring-filter";
  CoreFields core = {};
  IntegerPair work = {};
  std::span<const IntegerPair> counted = {};
  unsigned tries = 0;
  std::string_view reason = {};

  static void fields(auto& self, auto& field) {
    CoreFields::fields(self.core, field);
    field("work", self.work);
    field("counted", self.counted);
    field("tries", self.tries);
    field("reason", self.reason);
  }
};

// What a core saw while it did nothing but read the time-stamp counter.
struct SmiWatchRecord {
  static constexpr std::string_view kType = "smi-watch";
  CoreFields core = {};
  std::optional<int64_t> seconds = {}, smis = {}, gaps = {}, gap_microseconds = {};
  std::optional<Thousandths> longest_gap_microseconds = {};
  std::string_view reason = {};

  static void fields(auto& self, auto& field) {
    CoreFields::fields(self.core, field);
    field("seconds", self.seconds);
    field("smis", self.smis);
    field("gaps", self.gaps);
    field("gap_microseconds", self.gap_microseconds);
    field("longest_gap_microseconds", self.longest_gap_microseconds);
    field("reason", self.reason);
  }
};

struct QuietRecord {
  static constexpr std::string_view kType = "quiet";
  unsigned usb_controllers = 0, usb_forced = 0, cores_halted = 0;

  static void fields(auto& self, auto& field) {
    field("usb_controllers", self.usb_controllers);
    field("usb_forced", self.usb_forced);
    field("cores_halted", self.cores_halted);
  }
};

// ---- A program ----

struct UnservedCallFields {
  std::string_view name = {}, path = {};
  std::optional<uint64_t> number = {};
  uint64_t calls = 1;

  static void fields(auto& self, auto& field) {
    field("name", self.name);
    field("number", self.number);
    field("calls", self.calls);
    field("path", self.path);
  }
};

struct LibraryFields {
  std::string_view path = {}, hash = {};

  static void fields(auto& self, auto& field) {
    field("path", self.path);
    field("hash", self.hash);
  }
};

struct ProgramRecord {
  static constexpr std::string_view kType = "program";
  BenchmarkFields benchmark = {};
  CoreFields core = {};
  std::optional<bool> dynamic = {};
  std::optional<World> world = {};
  std::span<const LibraryFields> libraries = {};
  std::string_view command = {}, summary = {}, output = {}, reason = {};
  std::optional<uint64_t> output_bytes = {};
  std::span<const UnservedCallFields> unserved = {};
  Texts missing_files = {}, notes = {};
  std::string_view invalid_opcode = {};  // The bytes from there on, in hexadecimal.

  static void fields(auto& self, auto& field) {
    BenchmarkFields::fields(self.benchmark, field);
    CoreFields::fields(self.core, field);
    field("dynamic", self.dynamic);
    field("world", self.world);
    field("libraries", self.libraries);
    field("command", self.command);
    field("summary", self.summary);
    field("output", self.output);
    field("output_bytes", self.output_bytes);
    field("unserved", self.unserved);
    field("missing_files", self.missing_files);
    field("invalid_opcode", self.invalid_opcode);
    field("notes", self.notes);
    field("reason", self.reason);
  }
};

struct ReferenceRecord {
  static constexpr std::string_view kType = "reference";
  BenchmarkFields benchmark = {};
  CoreFields core = {};
  std::string_view region = {};
  int64_t instructions = 0, rep_instructions = 0, rep_iterations = 0;
  std::optional<bool> has_other_tasks = {}, has_timer_signals = {}, reads_linux_clock = {};
  std::span<const CodeFields> files = {};
  std::string_view reason = {};  // Why there are none.

  static void fields(auto& self, auto& field) {
    BenchmarkFields::fields(self.benchmark, field);
    CoreFields::fields(self.core, field);
    field("region", self.region);
    field("instructions", self.instructions);
    field("rep_instructions", self.rep_instructions);
    field("rep_iterations", self.rep_iterations);
    field("other_tasks", self.has_other_tasks);
    field("timer_signals", self.has_timer_signals);
    field("linux_clock", self.reads_linux_clock);
    field("files", self.files);
    field("reason", self.reason);
  }
};

// ---- What `compare` finds ----

// Each cause's share of a difference. One that adds 0 is left out.
struct CauseShares {
  std::optional<int64_t> entry = {}, syscalls = {}, interrupts = {}, faults = {};

  static void fields(auto& self, auto& field) {
    field("entry", self.entry);
    field("syscalls", self.syscalls);
    field("interrupts", self.interrupts);
    field("faults", self.faults);
  }
};

struct SplitFields {
  int64_t total = 0;
  CauseShares causes = {};
  int64_t unexplained = 0;

  static void fields(auto& self, auto& field) {
    field("total", self.total);
    field("causes", self.causes);
    field("unexplained", self.unexplained);
  }
};

// Doses that were not measured, and that would explain a remainder.
struct ConsistentDoses {
  std::optional<int64_t> interrupts = {}, interrupts_or_faults = {}, faults = {};
  std::optional<bool> entry = {}, syscalls = {};

  static void fields(auto& self, auto& field) {
    field("interrupts", self.interrupts);
    field("interrupts_or_faults", self.interrupts_or_faults);
    field("faults", self.faults);
    field("entry", self.entry);
    field("syscalls", self.syscalls);
  }
};

struct ComparedSide {
  std::string_view run = {}, source = {}, file = {}, label = {}, hash = {}, event = {};
  int64_t median = 0, samples = 0;

  static void fields(auto& self, auto& field) {
    field("run", self.run);
    field("source", self.source);
    field("file", self.file);
    field("label", self.label);
    field("hash", self.hash);
    field("event", self.event);
    field("median", self.median);
    field("samples", self.samples);
  }
};

struct DifferenceRecord {
  static constexpr std::string_view kType = "difference";
  std::string_view benchmark = {}, event = {}, hash = {}, region = {}, under = {};
  Texts arguments = {};
  CoreType core_type = CoreType::Uniform;
  SplitFields median = {};
  std::optional<Decimal> percent = {};
  std::optional<bool> past_max_change = {}, approximate = {};
  int64_t worst_unexplained = 0;
  std::optional<ConsistentDoses> consistent_with = {};
  std::optional<int64_t> expected = {};
  ComparedSide baseline = {}, compared = {};
  std::span<const SplitFields> by_sample = {};
  std::span<const Cause> missing_effects = {};
  Texts warnings = {};

  static void fields(auto& self, auto& field) {
    field("benchmark", self.benchmark);
    field("event", self.event);
    SplitFields::fields(self.median, field);
    field("percent", self.percent);
    field("past_max_change", self.past_max_change);
    field("worst_unexplained", self.worst_unexplained);
    field("consistent_with", self.consistent_with);
    field("approximate", self.approximate);
    field("hash", self.hash);
    field("arguments", self.arguments);
    field("region", self.region);
    field("core_type", self.core_type);
    field("under", self.under);
    field("expected", self.expected);
    field("baseline", self.baseline);
    field("compared", self.compared);
    field("by_sample", self.by_sample);
    field("missing_effects", self.missing_effects);
    field("traps", self.warnings);
  }
};

// ---- The course of a run ----

struct ErrorRecord {
  static constexpr std::string_view kType = "error";
  std::string_view text = {};
  std::optional<unsigned> line = {};

  static void fields(auto& self, auto& field) {
    field("text", self.text);
    field("line", self.line);
  }
};

struct EndRecord {
  static constexpr std::string_view kType = "end";
  unsigned failed = 0;

  static void fields(auto& self, auto& field) { field("failed", self.failed); }
};

// Passes and samples count from 1. While single-stepping there are steps in their place.
struct ProgressRecord {
  static constexpr std::string_view kType = "progress";
  std::string_view benchmark = {}, events = {};
  std::optional<uint64_t> steps = {}, pass = {}, passes = {}, sample = {}, samples = {};

  static void fields(auto& self, auto& field) {
    field("benchmark", self.benchmark);
    field("events", self.events);
    field("steps", self.steps);
    field("pass", self.pass);
    field("passes", self.passes);
    field("sample", self.sample);
    field("samples", self.samples);
  }
};

struct SaveRecord {
  static constexpr std::string_view kType = "save";
  std::string_view file = {}, reason = {};
  bool overflow = false;

  static void fields(auto& self, auto& field) {
    field("file", self.file);
    field("reason", self.reason);
    field("overflow", self.overflow);
  }
};

using AnyRecord =
    std::variant<MachineRecord, PmuRecord, ProofRecord, CalibrationRecord, RingFilterRecord, SmiWatchRecord,
                 ConformanceRecord, QuietRecord, ProgramRecord, ReferenceRecord, CountRecord, ScreeningRecord,
                 ReadingsRecord, TrialRecord, FormsRecord, SkippedFormsRecord, EffectRecord, FindingRecord,
                 ErrorRecord, EndRecord, ProgressRecord, SaveRecord, DifferenceRecord>;

class ResultSink {
 public:
  // The record's texts and lists last only for the call.
  virtual void add(const AnyRecord& record) = 0;

 protected:
  ~ResultSink() = default;
};

}  // namespace barecount
