#include "kernel/core/engine/benchmark_runner.h"

#include "kernel/core/base/checksums.h"
#include "kernel/core/cpu/features.h"
#include "kernel/core/engine/pass_runner.h"
#include "kernel/core/events/names.h"
#include "kernel/core/plan/parameters.h"
#include "kernel/machine/sampling/disturber.h"
#include "kernel/machine/sampling/reference.h"

namespace barecount {
namespace {

bool counts_instructions(const Count& count) {
  if (count.event)
    return !count.event->minus && count.event->plus.meaning == Portable::Instructions &&
           count.event->plus.rings == Rings::User;
  return find_portable(count.item) == Portable::Instructions;
}

void describe_dose(Sink& sink, std::span<const Count> counts, int64_t Dose::*amount, std::string_view noun) {
  int64_t least = INT64_MAX, most = 0;
  for (const Count& count : counts) {
    for (const Dose& dose : count.doses) {
      least = std::min(least, dose.*amount);
      most = std::max(most, dose.*amount);
    }
  }
  if (most == 0) return;
  if (least != most) print(sink, Grouped{least}, " to ");
  print(sink, Grouped{most}, ' ', noun, ". ");
}

}  // namespace

BenchmarkRunner::BenchmarkRunner(const Bench& bench, const Run& run, const Conditions& conditions,
                                 Frames& frames)
    : bench_(bench), frames_(frames), benchmark_{.run = run, .asked = conditions} {}

std::optional<Benchmark> BenchmarkRunner::measure() {
  const Result<const Program*> program = load_program();
  if (program.ok()) {
    benchmark_.program = program.value();
    benchmark_.hash = sha256(program.value()->file);
  }
  const auto events = list_counts();
  if (!events.ok()) {
    bench_.workshop.report.error(events.reason());
    return std::nullopt;
  }
  CountTable table{events.value(), benchmark_.run.settings.samples, frames_};
  if (const Status measured = program.ok() ? measure_into(table) : program.failure(); !measured.ok()) {
    benchmark_.failure = measured.failure();
    for (Count& count : table.all()) {
      if (count.verdict != Verdict::Unsupported) count.refuse(Verdict::Failed, measured.reason());
    }
  }
  if (program.ok()) reduce_to_copies(table);
  for (size_t index = 0; index < table.regions(); ++index)
    bench_.workshop.report.benchmark(bench_.counters, region(table, index));
  return region(table, 0);
}

Result<const Program*> BenchmarkRunner::load_program() {
  const Run& run = benchmark_.run;
  Program& program = TRY(take_array<Program>(frames_, 1)).front();
  program = TRY(bench_.workshop.modules.find_program(run.program, bench_.core.ring3.widest()));
  const auto parameter = program.notes.parameter();
  const auto value = parameter ? find_parameter(run.settings.parameters, parameter->name) : std::nullopt;
  return value ? with_parameter(program, *value) : &program;
}

Result<const Program*> BenchmarkRunner::with_parameter(const Program& program, uint64_t value) {
  const std::span<uint8_t> copy = TRY(take_array<uint8_t>(frames_, program.file.size()));
  TRY(copy_with_parameter(program.file, *program.notes.parameter(), value, copy));
  return &(TRY(take_array<Program>(frames_, 1)).front() = TRY(parse_program(copy)));
}

Result<std::span<Count>> BenchmarkRunner::list_counts() {
  EventList items = TRY(parse_event_list(benchmark_.run.settings.events));
  counts_walks_ = benchmark_.run.settings.study == Study::PageWalks && items.push_back("dtlb-walks");
  const std::span<Count> counts = TRY(take_array<Count>(frames_, items.size()));
  for (size_t index = 0; index < items.size(); ++index) {
    counts[index].item = items[index];
    const auto name = find_portable(items[index]);
    const auto stated =
        name && benchmark_.program ? benchmark_.program->expected(name_of(name)) : std::nullopt;
    if (stated) counts[index].expected = static_cast<int64_t>(*stated);
  }
  return counts;
}

std::optional<Failure> BenchmarkRunner::why_not_runnable() const {
  if (benchmark_.program->width > bench_.core.ring3.widest()) {
    return fail(
        "an x86-64 program needs long mode, which this CPU or the i386 kernel lacks: build it with -m32");
  }
  const std::string_view feature = benchmark_.program->notes.needed_feature();
  if (!feature.empty() && !bench_.core.cpu.features.has(feature)) {
    return fail("the program needs ", feature, ", which this CPU lacks");
  }
  return std::nullopt;
}

Status BenchmarkRunner::measure_into(CountTable& table) {
  std::optional<Failure> unsupported = why_not_runnable();
  if (!unsupported && benchmark_.run.settings.reference) TRY(step_through(table));
  if (!unsupported) unsupported = bench_.counters.failure;
  Controls controls{bench_.core.io, bench_.core.cpu};
  if (!unsupported) unsupported = apply_conditions(controls);
  if (!unsupported) return count_events(table);
  table.refuse_undecided(Verdict::Unsupported, unsupported->reason);
  return Done{};
}

std::optional<Failure> BenchmarkRunner::apply_conditions(Controls& controls) {
  std::optional<Failure> first;
  for (const ConditionKind& kind : condition_kinds()) {
    if (!benchmark_.asked.has(kind.condition)) continue;
    const Status given = check_condition(kind.condition, controls);
    if (given.ok()) benchmark_.in_effect[kind.condition] = benchmark_.asked[kind.condition];
    if (!given.ok() && !first)
      first = fail(kind.name, '=', benchmark_.asked[kind.condition], " cannot be given: ", given.reason());
  }
  put(benchmark_.conditions, benchmark_.in_effect);
  return first;
}

Status BenchmarkRunner::check_condition(Condition condition, Controls& controls) {
  const Conditions& asked = benchmark_.asked;
  Ring3& ring3 = bench_.core.ring3;
  switch (condition) {
    case Condition::Interrupts:
    case Condition::Overflow:
      if (asked.number(condition) != 0 && !ring3.has_timer())
        return fail("this CPU has no local APIC, or the firmware has turned it off");
      break;
    case Condition::VmExits:
      if (bench_.core.cpu.hypervisor.empty()) return fail("this machine is not a guest");
      break;
    case Condition::Pages:
      if (asked.is(condition, "1g") && !ring3.paging().gigabyte_pages)
        return fail("this CPU or kernel has no 1 GiB pages");
      if (asked.page_bytes() == kPageBytes) break;
      if (AddressSpace trial{frames_, ring3.paging(), page_policy(asked)};
          !trial.load(*benchmark_.program).ok()) {
        return fail("this machine's memory has too few free blocks of that size");
      }
      break;
    case Condition::Prefetch:
      return controls.set_prefetchers(PrefetchSetting::parse(asked[condition]).value_or(PrefetchSetting{}));
    case Condition::SpecLockMap: return controls.set_lock_speculation(asked.is(condition, "on"));
    case Condition::SmiFreeze: return controls.set_smi_freeze(asked.is(condition, "on"));
    default: break;
  }
  return Done{};
}

Trial BenchmarkRunner::trial() const {
  // With no measured rate, the limit assumes the fastest counter there is, and so is never too short.
  constexpr uint64_t kMostTicksPerSecond = 6'000'000'000;
  const Run& run = benchmark_.run;
  return {.program = *benchmark_.program,
          .name = run.name,
          .arguments = run.arguments,
          .transcript = benchmark_.transcript ? nullptr : &bench_.transcript,
          .conditions = benchmark_.in_effect,
          .timeout_seconds = run.settings.timeout_seconds,
          .ticks_per_second = bench_.workshop.ticks_per_second.value_or(kMostTicksPerSecond),
          .in_guest = !bench_.core.cpu.hypervisor.empty()};
}

ProgressPoint BenchmarkRunner::progress() const {
  return {.benchmark = benchmark_.run.label,
          .core = bench_.core.number,
          .line = benchmark_.run.line,
          .conditions = benchmark_.conditions,
          .samples = benchmark_.run.settings.samples};
}

Status BenchmarkRunner::step_through(CountTable& table) {
  Sample& sample = TRY(take_array<Sample>(frames_, 1)).front();
  const Trial stepped = trial();
  ProgressPoint place = progress();
  place.passes = 1;
  put(place.events, "single-stepping");
  if (const auto skipped = bench_.workshop.guard.before_pass(place)) return *skipped;
  bench_.transcript.clear();
  benchmark_.transcript = &bench_.transcript;
  TRY(take_reference(stepped, bench_.core.ring3, frames_, bench_.workshop.report, place, sample));
  TRY(table.match(sample));
  reference_ = &sample;
  for (size_t index = 0; index < table.regions(); ++index) {
    for (Count& count : table.region(index)) {
      if (counts_instructions(count) && !count.expected) count.expected = sample.regions[index].readings[0];
    }
  }
  return Done{};
}

// Gives each event that this CPU can count a pass and a counter. Returns the number of passes.
Result<unsigned> BenchmarkRunner::place_counts(CountTable& table) {
  const Pmu& pmu = *bench_.counters.pmu;
  const bool one_by_one = benchmark_.in_effect.has(Condition::Overflow);
  const std::span<ResolvedEvent> events = TRY(take_array<ResolvedEvent>(frames_, table.events()));
  const auto placements = TRY(take_array<std::optional<Placement>>(frames_, table.events()));
  FixedVector<size_t, kMaxEvents> resolved;
  for (size_t index = 0; index < table.events(); ++index) {
    const Result<ResolvedEvent> event = pmu.resolve(table.region(0)[index].item);
    if (!event.ok()) {
      table.refuse(index, Verdict::Unsupported, event.reason());
    } else if (one_by_one && event.value().minus) {
      table.refuse(index, Verdict::Unsupported, "a difference has no counter that could overflow");
    } else {
      events[resolved.size()] = event.value();
      resolved.push_back(index);
    }
  }

  unsigned passes = one_by_one ? 0
                               : schedule(pmu, bench_.counters.usable, events.first(resolved.size()),
                                          placements.first(resolved.size()));
  for (size_t next = 0; next < resolved.size(); ++next) {
    if (one_by_one &&
        schedule(pmu, bench_.counters.usable, events.subspan(next, 1), placements.subspan(next, 1)) != 0) {
      placements[next]->pass = passes++;
    }
    for (size_t index = 0; index < table.regions(); ++index) {
      Count& count = table.region(index)[resolved[next]];
      count.event = events[next];
      count.placement = placements[next];
      count.expected = table.regions() == 1 ? stated_count(*benchmark_.program, events[next]) : std::nullopt;
      if (reference_ && !count.expected && counts_instructions(count))
        count.expected = reference_->regions[index].readings[0];
      if (!count.placement)
        count.refuse(Verdict::Unsupported,
                     "it fits on none of the counters that are free and passed their proof");
    }
  }
  return passes;
}

Status BenchmarkRunner::count_events(CountTable& table) {
  const unsigned passes = TRY(place_counts(table));
  const uint64_t exit_count = benchmark_.in_effect.number(Condition::VmExits).value_or(0);
  const Program* const exits =
      exit_count == 0
          ? nullptr
          : TRY(with_parameter(bench_.workshop.known.of(benchmark_.program->width).exits, exit_count));

  Sampler sampler{bench_.core.ring3, *bench_.counters.pmu, frames_};
  ProgressPoint place = progress();
  place.passes = passes;
  for (; place.pass < passes; ++place.pass) {
    const Trial sampled = trial();
    if (sampled.transcript) sampled.transcript->clear();
    benchmark_.transcript = &bench_.transcript;
    PassRunner runner{sampler, bench_.calibrator, bench_.workshop.report, table, place};
    if (const auto failure = runner.run(sampled, exits, bench_.workshop.guard)) return *failure;
  }
  return Done{};
}

void BenchmarkRunner::reduce_to_copies(CountTable& table) {
  const auto copies = benchmark_.program->notes.copies();
  if (!copies || table.regions() != 2) return;
  table.keep_difference(static_cast<int64_t>(*copies));
  if (!reference_) return;
  Region& kept = reference_->regions[0];
  const Region& more = reference_->regions[1];
  kept.name = table.region(0).front().region;
  kept.readings[0] = more.readings[0] - kept.readings[0];
  kept.dose.rep_instructions = more.dose.rep_instructions - kept.dose.rep_instructions;
  kept.dose.rep_iterations = more.dose.rep_iterations - kept.dose.rep_iterations;
}

Benchmark BenchmarkRunner::region(const CountTable& table, size_t index) const {
  Benchmark region = benchmark_;
  region.is_first_region = index == 0;
  if (index != 0) region.transcript = nullptr;
  if (reference_) region.reference = &reference_->regions[index];
  region.counts = table.region(index).first(table.events() - (counts_walks_ ? 1 : 0));
  if (counts_walks_) region.walks = &table.region(index).back();
  describe_dose(region.delivered, region.counts, &Dose::interrupts, "interrupts arrived");
  describe_dose(region.delivered, region.counts, &Dose::faults, "faults were taken");
  return region;
}

}  // namespace barecount
