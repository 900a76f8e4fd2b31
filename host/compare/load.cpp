#include "host/compare/load.h"

#include "host/system/process.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

// Where no study has measured the effect of entry or of a call, its calibrated cost serves.
std::optional<LoadedEffect> effect_in(const StoredRecord& record) {
  if (const auto* const effect = record.as<EffectRecord>()) return LoadedEffect{*effect};
  const auto* const cost = record.as<CalibrationRecord>();
  if (!cost || !cost->exact || cost->transition > Transition::Syscall || record.has_huge_number)
    return std::nullopt;
  LoadedEffect effect{{cost->core, cost->event, Cause::Entry, Thousandths{cost->least * 1000}, true}};
  effect.calibrated_width = cost->width.value_or(Width::Bits64);
  if (cost->transition == Transition::Entry) return effect;
  effect.cause = Cause::Syscalls;
  effect.by_gate =
      cost->transition == Transition::Int80 ? GateEffects{effect.per, {}} : GateEffects{{}, effect.per};
  return effect;
}

std::string parameter_text(const CountRecord& count) {
  const std::optional<ParameterValue> parameter = count.benchmark.parameter;
  return parameter ? as_string(parameter->name, '=', parameter->value) : std::string{count.swept};
}

std::string work_of(const CountRecord& count) {
  std::string work = as_string(count.benchmark.hash, with("<", count.benchmark.inputs));
  if (!count.arguments.empty()) work += ' ' + shell_quoted({count.arguments.begin(), count.arguments.end()});
  return work;
}

}  // namespace

void Loader::take(const StoredRecord& record) {
  Names& names = results_.names;
  const Name id = names(record.run);
  LoadedRun*& run = runs_[id];
  if (!run) run = &results_.runs.emplace_back(LoadedRun{id, results_.files.size() - 1, machine_for({})});
  bool is_sound = true;
  if (const auto* const count = record.as<CountRecord>()) {
    is_sound = take_count(*count, record, *run);
  } else if (const auto* const machine = record.as<MachineRecord>()) {
    if (run->machine != machine_for({})) run = &results_.runs.emplace_back(LoadedRun{id, run->file});
    const std::string_view source =
        machine->source ? name_of(*machine->source) : record.spelling("source", "unknown");
    run->machine = machine_for({*machine, source, record.memory});
    run->is_first_release = !machine->revision;
  } else if (const auto* const program = record.as<ProgramRecord>()) {
    std::string libraries;
    for (const LibraryFields& library : program->libraries) libraries += library.hash;
    // The first release gave each dynamic program Linux's world, and ran none on the image.
    const bool in_linux_world = program->world ? program->world == World::Linux
                                               : program->dynamic == true && !run->machine->is_bare();
    if (program->dynamic == true || !program->notes.empty() || !program->command.empty()) {
      results_.programs[{run, names(program->benchmark.label)}] = {
          program->dynamic == true && in_linux_world, names(libraries), keep_texts(program->notes),
          names(program->command)};
    }
  } else if (const auto* const pmu = record.as<PmuRecord>()) {
    if (!pmu->reason.empty()) run->no_counters = names(pmu->reason);
  } else if (const auto* const finding = record.as<FindingRecord>()) {
    LoadedFinding loaded{run, finding->core.type, names(finding->event.label), {}, {}, {}, {}, false};
    if (const auto* const judged = finding->as<VerdictFinding>()) {
      if (!judged->verdict || !is_decided(*judged->verdict)) return;
      loaded.recommended = judged->recommended;
    } else if (const auto* const overflow = finding->as<OverflowFinding>()) {
      loaded.largest_skid = overflow->largest_skid;
      loaded.missed = overflow->missed;
    } else if (const auto* const watch = finding->as<SmiFinding>(); watch && watch->per_second) {
      loaded.smis_per_second = watch->per_second->value;
      loaded.are_gaps = !watch->smis;
    } else {
      return;
    }
    results_.findings.push_back(loaded);
  } else if (std::optional<LoadedEffect> effect = effect_in(record)) {
    effect->run = run;
    effect->cause_name = names(record.spelling("cause", name_of(effect->cause)));
    effect->is_understood = record.unknown_values.size() == (record.spelling("meaning").empty() ? 0 : 1);
    effect->event.label = *names(effect->event.label);
    effect->benchmark = {};
    effect->points = copy_into(results_.arena, effect->points);
    is_sound = effect->calibrated_width || (!effect->cause_name.empty() && !effect->event.label.empty() &&
                                            record.spelling("per").empty());
    if (is_sound && effect->per) results_.effects.push_back(*effect);
  }
  if (!is_sound)
    results_.problems.push_back(as_string(results_.files.back(), ", line ", record.line, ": this ",
                                          record.type, " record is damaged"));
}

// Runs are of one machine if all of these agree.
const LoadedMachine* Loader::machine_for(const LoadedMachine& machine) {
  const MachineRecord identity{.label = machine.label,
                               .tool = machine.tool,
                               .cpu = machine.cpu,
                               .vendor = machine.vendor,
                               .family = machine.family,
                               .model = machine.model,
                               .stepping = machine.stepping,
                               .microcode = machine.microcode,
                               .microarchitecture = machine.microarchitecture,
                               .hypervisor = machine.hypervisor,
                               .speclockmap = machine.speclockmap,
                               .from_model = machine.from_model,
                               .options = machine.options};
  return &results_.machines.try_emplace(as_string(machine.source_name, serial_json(identity)), machine)
              .first->second;
}

Texts Loader::keep_texts(Texts texts) {
  const std::span<std::string_view> kept = copy_into(results_.arena, texts);
  for (std::string_view& text : kept) text = *results_.names(text);
  return kept;
}

bool Loader::take_count(const CountRecord& count, const StoredRecord& record, LoadedRun& run) {
  Names& names = results_.names;
  std::vector<std::string> conditions = condition_words(count.conditions, count.other_conditions);
  // An unknown ring, code or type of core must not join as if there were none.
  for (const auto& [field, text] : record.unknown_values) {
    if (field.ends_with("ring") || field.ends_with("code") || field == "core_type")
      conditions.push_back(as_string(field, '=', text));
  }
  std::ranges::sort(conditions);
  const Figures* const figures = count.figures();
  const bool is_quantity = !count.unit.empty() && count.unit != "count";
  const Name hash = names(count.benchmark.hash);
  LoadedCount loaded{
      .run = &run,
      .benchmark = names(count.benchmark.label),
      .hash = hash,
      .region = names(count.region == kWholeProgram ? "" : count.region),
      .conditions = names(joined(conditions, ", ")),
      .status = names(is_quantity ? "not a count"
                                  : record.spelling("status", figures ? name_of(figures->verdict)
                                                                      : name_of(count.refusal()->kind))),
      .caveat = names(count.caveat),
      .program = hash.empty() ? hash : names(work_of(count)),
      .parameter = names(parameter_text(count)),
      .arguments = keep_texts(count.arguments),
      .event = count.event,
      .core = count.core,
      .expected = count.expected,
      .width = count.benchmark.width.value_or(Width::Bits64),
      .serves_study = count.study || !record.spelling("study").empty()};
  loaded.is_dose_point =
      loaded.serves_study && count.study != Study::Instructions && count.study != Study::Cache;
  loaded.event.label = *names(count.event.label);
  run.is_first_release &= count.arguments.empty();
  if (figures && !is_quantity) {
    loaded.correction = figures->correction;
    loaded.copies = figures->copies;
    loaded.samples = copy_into(results_.arena, figures->samples);
    loaded.invocations = copy_into(results_.arena, figures->invocations);
    loaded.is_estimate = figures->verdict == Verdict::Estimate;
    loaded.holds_calls = figures->copies && run.is_first_release;
    loaded.holds_cost = figures->cost_range.has_value();
    if (!figures->decimal_samples.empty() || !take_doses(*figures, loaded)) return false;
  }
  results_.counts.push_back(loaded);
  return true;
}

// False if a dose does not have one whole number for each sample.
bool Loader::take_doses(const Figures& figures, LoadedCount& count) {
  if (figures.doses.empty() || figures.samples.empty()) return true;
  Doses& doses = results_.doses.emplace_back();
  count.doses = &doses;
  for (const DoseSeries& dose : figures.doses) {
    if (dose.cause > Cause::Migrations) continue;
    if (dose.samples.size() != figures.samples.size()) return false;
    doses[dose.cause] = {copy_into(results_.arena, dose.samples), results_.names(dose.how),
                         dose.bound == true, dose.gate == Transition::Int80};
  }
  return true;
}

std::vector<std::string> runs_without_counts(const LoadedResults& results) {
  std::set<const LoadedRun*> counted;
  for (const LoadedCount& count : results.counts) {
    if (!count.run->no_counters.empty()) counted.insert(count.run);
  }
  std::vector<std::string> sentences;
  for (const LoadedRun& run : results.runs) {
    if (!run.no_counters.empty() && !counted.contains(&run))
      sentences.push_back(
          as_string(results.files[run.file], " holds a run that counted nothing: ", *run.no_counters));
  }
  return sentences;
}

}  // namespace barecount::compare
