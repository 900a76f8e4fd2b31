#include "host/linux/runner/measurement.h"

#include "host/linux/runner/perf_events.h"
#include "host/linux/runner/sample.h"
#include "kernel/core/cpu/features.h"
#include "kernel/core/events/term.h"

namespace barecount::under_linux {
namespace {

void refuse(Tallied& tallied, Verdict why, std::string_view reason) {
  tallied.refusal = why;
  tallied.reason = reason;
  tallied.outcomes.clear();
}

bool counts_instructions(const Tallied& tallied) {
  return tallied.event && !tallied.event->minus && tallied.event->plus.meaning == Portable::Instructions;
}

void append(Series& series, const Gauge& source, int64_t amount) {
  series.samples.push_back(amount);
  series.source = source;
  series.source.read = nullptr;  // Lets its event close.
}

}  // namespace

Measurement::Measurement(Processor& core, const Launch& program, std::string_view hardware_events,
                         std::string_view software_events)
    : processor(core), launch(program) {
  if (!hardware_events.empty()) {
    for (const std::string_view item : checked(parse_event_list(hardware_events)))
      resolve(events.emplace_back(Tallied{item}));
  }
  while (!software_events.empty())
    events.push_back({.item = take_item(software_events), .is_software = true});
}

void Measurement::resolve(Tallied& tallied) const {
  const Result<ResolvedEvent> resolved = processor.pmu ? processor.pmu->resolve(tallied.item) : fail();
  if (resolved.ok()) tallied.event = resolved.value();
  if (processor.why_no_counts) return refuse(tallied, Verdict::Unsupported, *processor.why_no_counts);
  if (!resolved.ok()) return refuse(tallied, Verdict::Unsupported, resolved.reason());
  for (const CounterEvent& term : {resolved.value().plus, resolved.value().minus.value_or(CounterEvent{})}) {
    if (term.rings != Rings::User) {
      refuse(tallied, Verdict::Unsupported,
             "under Linux only user mode is counted, since ring 0 holds the tracer's work");
    } else if (term.tagger != 0) {
      refuse(tallied, Verdict::Unsupported,
             "it needs a second, tagging event, which is not set up under Linux");
    }
  }
}

void Measurement::refuse_undecided(Verdict why, const std::string& reason) {
  for (Tallied& tallied : events) {
    if (!tallied.refusal) refuse(tallied, why, reason);
  }
}

void Measurement::run(const OnProgress& on_progress) {
  try {
    const std::optional<Program>& program = launch.subject.program;
    const std::string_view feature = program ? program->notes.needed_feature() : "";
    if (!feature.empty() && !processor.cpu.features.has(feature)) {
      throw Unsupported{sentence("the program needs ", feature, ", which this CPU lacks")};
    }
    on_progress({.benchmark = launch.subject.run.label,
                 .events = Text<120>::of("its system calls"),
                 .passes = 1,
                 .samples = 1});
    rehearsal.run(launch);
    run_passes(on_progress);
  } catch (const Unsupported& error) {
    refuse_undecided(Verdict::Unsupported, error.what());
  } catch (const RunError& error) {
    failure = error.what();
    refuse_undecided(Verdict::Failed, *failure);
  }
}

bool Measurement::fits(const Pass& pass) const {
  std::vector<ResolvedEvent> wanted;
  for (const Tallied* member : pass.members) {
    if (member->event) wanted.push_back(*member->event);
  }
  if (pass.with_interrupts) wanted.push_back(*processor.interrupts);
  return processor.fits(wanted);
}

// Each pass keeps a counter for the interrupts, unless one event alone leaves none.
std::vector<Measurement::Pass> Measurement::plan_passes() {
  std::vector<Pass> passes;
  const auto joins = [this](Pass& pass, Tallied& tallied) {
    pass.members.push_back(&tallied);
    if (tallied.is_software || fits(pass)) return true;
    pass.members.pop_back();
    return false;
  };
  for (Tallied& tallied : events) {
    if (tallied.refusal || std::ranges::any_of(passes, [&](Pass& pass) { return joins(pass, tallied); }))
      continue;
    Pass pass{.members = {&tallied}, .with_interrupts = processor.interrupts.has_value()};
    if (!tallied.is_software && !fits(pass)) pass.with_interrupts = false;
    passes.push_back(pass);
  }
  return passes;
}

void Measurement::run_passes(const OnProgress& on_progress) {
  std::vector<Pass> passes = plan_passes();
  for (unsigned index = 0; index < passes.size(); ++index) {
    const Pass pass = passes[index];
    ProgressPoint progress{.benchmark = launch.subject.run.label,
                           .pass = index,
                           .passes = static_cast<unsigned>(passes.size()),
                           .samples = launch.subject.run.settings.samples};
    for (Tallied* member : pass.members) {
      member->outcomes.assign(rehearsal.regions.size(), {});
      print(progress.events, progress.events.empty() ? "" : ",", event_label(member->item));
    }
    try {
      for (; progress.sample < progress.samples; ++progress.sample) {
        on_progress(progress);
        take_sample(pass);
      }
    } catch (const NoRoom& error) {
      // Someone else holds counters, or Linux knows a constraint that we do not.
      if (pass.members.size() > 1) {
        for (Tallied* member : pass.members) passes.push_back({{member}, pass.with_interrupts});
      } else if (pass.with_interrupts) {
        passes.push_back({pass.members, false});
      } else {
        refuse(*pass.members.front(), Verdict::Unsupported, error.what());
      }
    }
  }
}

void Measurement::take_sample(const Pass& pass) {
  Sampling sampling{launch, processor.pmu_type};
  std::vector<std::pair<Tallied*, Column>> counts;
  for (Tallied* member : pass.members) {
    if (member->refusal) continue;
    const auto column = member->event ? sampling.add(*member->event)
                                      : sampling.add(software_gauge(member->item, sampling.task()));
    if (column) counts.emplace_back(member, *column);
    if (!column)
      refuse(*member, Verdict::Unsupported, "perf_event_open refuses it, and /proc does not have it");
  }
  const std::pair<std::string_view, std::optional<Column>> doses[] = {
      {"interrupts", pass.with_interrupts ? sampling.add(*processor.interrupts)
                                          : sampling.add(interrupt_gauge(processor.number))},
      {"faults", sampling.add(software_gauge("page-faults", sampling.task()))},
      {"context-switches", sampling.add(software_gauge("context-switches", sampling.task()))},
      {"migrations", sampling.add(software_gauge("cpu-migrations", sampling.task()))},
      {"syscalls", sampling.add(system_call_gauge(sampling.task()))}};

  const std::vector<RegionTotals> regions = sampling.run();
  if (!std::ranges::equal(regions, rehearsal.regions, {}, &RegionTotals::name, &RehearsedRegion::name)) {
    throw RunError{"its regions differ from one run to the next"};
  }
  for (size_t index = 0; index < regions.size(); ++index) {
    const RegionTotals& region = regions[index];
    for (const auto& [member, column] : counts) {
      Outcome& outcome = member->outcomes[index];
      append(outcome.raw, column.source, sampling.amount(column, region));
      // The call that closes a window lies inside it.
      if (counts_instructions(*member) && outcome.raw.samples.back() == 0) {
        throw NoRoom{"the counter that Linux chose for it stands still"};
      }
      outcome.named_markers.push_back(region.named_markers);
      append(outcome.doses["entry"], {.read = {}, .how = "the return from exec"}, region.entries);
      for (const auto& [name, dose] : doses) {
        if (dose) append(outcome.doses[name], dose->source, sampling.amount(*dose, region));
      }
      add_rehearsed_calls(outcome, rehearsal.regions[index]);
    }
  }
}

// Only the rehearsal knows the gate. Where the tracepoint is out of reach, it gives the number too.
void Measurement::add_rehearsed_calls(Outcome& outcome, const RehearsedRegion& region) const {
  if (!region.gate) return static_cast<void>(outcome.doses.erase("syscalls"));
  Series& calls = outcome.doses["syscalls"];
  calls.gate = *region.gate;
  if (calls.samples.size() < outcome.raw.samples.size() && !rehearsal.has_other_tasks) {
    append(calls, {.read = {}, .how = "a traced run before the samples"}, region.returns);
  }
}

}  // namespace barecount::under_linux
