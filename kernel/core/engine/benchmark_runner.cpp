#include "kernel/core/engine/benchmark_runner.h"

#include "kernel/core/engine/pass_runner.h"
#include "kernel/core/engine/placement.h"

namespace barecount {
namespace {

Result<const Program*> with_parameter(Arena& arena, const Program& program, uint64_t value) {
  const std::span<uint8_t> copy = TRY(arena.take<uint8_t>(program.file.size()));
  TRY(copy_with_parameter(program.file, *program.notes.parameter(), value, copy));
  return TRY(arena.keep(TRY(parse_program(copy))));
}

Result<const Program*> load_program(const EngineContext& context, const Run& run) {
  const Program* const program = TRY(context.arena.keep(TRY(context.source.load(run.program))));
  const auto parameter = program->notes.parameter();
  const auto value = parameter ? find_parameter(run.settings.parameters, parameter->name) : std::nullopt;
  return value ? with_parameter(context.arena, *program, *value) : program;
}

class BenchmarkRunner {
 public:
  BenchmarkRunner(const EngineContext& context, CoreState& core, BenchmarkResult& result)
      : context_(context),
        core_(core),
        result_(result),
        settings_(result.run.settings),
        state_{{*result.program,
                result.run.name,
                result.run.arguments,
                &core.transcript,
                {},
                settings_.timeout_seconds},
               result.table,
               settings_.samples} {
    state_.reports_call_doses = settings_.study == Study::Syscalls;
  }

  // A failure is the benchmark's as a whole.
  Status run() {
    if (const Status runnable = check_runnable(); !runnable.ok()) return give_up(runnable.failure());
    resolve_rows(context_.source, result_.table.rows(), core_.failure);
    if (context_.policy().traces_calls_first) {
      context_.observer.progress(point("its system calls"));
      TRY(state_.trace(context_, Trace::SystemCalls));
      if (context_.sample.refusal) return give_up(*context_.sample.refusal);
    }
    if (settings_.reference) TRY(step_through());
    const Status given = core_.failure ? Done{} : give_conditions();
    Status counted = given.ok() ? count_events() : give_up(given.failure());
    context_.source.undo_conditions();
    return counted;
  }

 private:
  Status give_up(const Failure& why) {
    for (EventRow& row : result_.table.rows()) row.refuse(RefusalKind::Unsupported, why.reason);
    return Done{};
  }

  Status check_runnable() const {
    const Program& program = *result_.program;
    if (program.width > context_.description().widest)
      return fail(
          "an x86-64 program needs long mode, which this CPU or the i386 kernel lacks: build it with -m32");
    const std::string_view feature = program.notes.needed_feature();
    if (feature.empty() || context_.source.has_feature(feature)) return Done{};
    return fail("the program needs ", feature, ", which this CPU lacks");
  }

  ProgressPoint point(std::string_view events = {}) const {
    return {.benchmark = result_.run.label,
            .core = context_.description().core.number.value_or(0),
            .line = result_.run.line,
            .conditions = Text<120>::of(result_.in_effect),
            .events = Text<120>::of(events)};
  }

  Status step_through() {
    TRY(context_.observer.before_pass(point("single-stepping")));
    TRY(state_.trace(context_, Trace::Instructions));
    const Sample& sample = context_.sample;
    if (sample.refusal) return *sample.refusal;
    const std::span<ReferenceRecord> found = TRY(context_.arena.take<ReferenceRecord>(sample.regions.size()));
    std::ranges::transform(sample.regions, found.begin(), [](const Region& region) {
      const int64_t of_markers = kNamedMarkerInstructions * region.dose.transitions[Transition::Marker] +
                                 kFastMarkerInstructions * region.dose.transitions[Transition::FastMarker];
      return ReferenceRecord{.instructions = region.readings[0] - of_markers,
                             .rep_instructions = region.rep_instructions,
                             .rep_iterations = region.rep_iterations};
    });
    result_.references = found;
    return Done{};
  }

  // Returns the first that cannot be given.
  Status give_conditions() {
    Workload& workload = state_.workload;
    Status first = Done{};
    result_.in_effect = workload.conditions = result_.asked;
    for (const ConditionKind& kind : condition_kinds()) {
      const Status given =
          result_.asked.has(kind.condition) ? context_.source.give(kind.condition, workload) : Done{};
      if (given.ok()) continue;
      result_.in_effect.clear(kind.condition);
      if (first.ok())
        first = fail(kind.name, '=', result_.asked.spelling(kind.condition),
                     " cannot be given: ", given.reason());
    }
    return first;
  }

  Status count_events() {
    const std::span<EventRow> rows = result_.table.rows();
    ProgressPoint place = point();
    place.samples = settings_.samples;
    place.passes = TRY(place_rows(context_, core_.usable, rows, result_.in_effect.overflow.has_value()));
    if (const uint64_t exits = result_.in_effect.vmexits.value_or(0); exits != 0)
      state_.exit_loop =
          TRY(with_parameter(context_.arena, context_.known.of(result_.program->width).exits, exits));

    for (; place.pass < place.passes; ++place.pass) {
      const std::optional<Failure> refusal = PassRunner{context_, core_.calibrator, state_, place}.run();
      if (state_.program_failure) return *state_.program_failure;
      if (refusal) split_pass(rows, place.pass, place.passes, refusal->reason);
    }
    return Done{};
  }

  const EngineContext& context_;
  CoreState& core_;
  BenchmarkResult& result_;
  const Settings& settings_;
  BenchmarkState state_;
};

}  // namespace

Result<BenchmarkResult> run_benchmark(const EngineContext& context, CoreState& core, const Run& run,
                                      Texts items, const Conditions& conditions) {
  const bool counts_walks = run.settings.study == Study::PageWalks;
  const std::span<EventRow> rows = TRY(context.arena.take<EventRow>(items.size() + (counts_walks ? 1 : 0)));
  for (size_t index = 0; index < rows.size(); ++index) {
    rows[index].item = index < items.size() ? items[index] : name_of(Portable::DtlbWalks);
    rows[index].label = event_label(rows[index].item);
  }
  core.transcript.clear();
  BenchmarkResult result{
      .run = run, .asked = conditions, .table = CountTable{rows}, .counts_walks = counts_walks};
  const Result<const Program*> program = load_program(context, run);
  if (program.ok()) result.program = program.value();
  const Status measured = program.ok() ? BenchmarkRunner{context, core, result}.run() : program.failure();
  if (measured.ok()) return result;

  result.failure = measured.failure();
  // With no counters every row is unsupported already, and the failure would be lost.
  const bool is_all_refused =
      std::ranges::all_of(rows, [](const EventRow& row) { return row.refusal.has_value(); });
  for (EventRow& row : rows) {
    if (is_all_refused || row.refusal != RefusalKind::Unsupported)
      row.refuse(RefusalKind::Failed, measured.reason());
  }
  return result;
}

}  // namespace barecount
