#include "kernel/machine/report/records.h"

#include "kernel/core/study/fit.h"
#include "kernel/machine/report/fields.h"

namespace barecount {
namespace {

std::string_view crossing_name(Crossing crossing) {
  constexpr PerCrossing<std::string_view> kNames{{"entry", "int80", "syscall", "marker", "fast-marker"}};
  return kNames[crossing];
}

void add_core(RecordWriter& record, const CoreCounters& counters) {
  record.field("core", counters.core);
  record.field("core_type", core_type_name(counters.cpu.core_type));
}

void add_program(RecordWriter& record, const Benchmark& benchmark) {
  record.field("hash", benchmark.hash);
  if (!benchmark.program) return;
  record.field("width", static_cast<unsigned>(benchmark.program->width));
  add_parameters(record, *benchmark.program);
}

void add_reason(RecordWriter& record, const std::optional<Failure>& failure) {
  if (failure) record.field("reason", failure->reason);
}

void add_counter_names(RecordWriter& record, std::string_view name, const Pmu& pmu, CounterMask counters) {
  record.array(name, [&] {
    for (unsigned counter = 0; counter < 64; ++counter) {
      if (counters >> counter & 1) record.item(pmu.counter_name(counter));
    }
  });
}

void add_transcript(RecordWriter& record, const Transcript& transcript) {
  add_output_and_unserved(record, transcript);
  bool has_notes = false;
  for_each_note(transcript, [&](std::string_view) { has_notes = true; });
  if (!has_notes) return;
  record.array("notes",
               [&] { for_each_note(transcript, [&](std::string_view note) { record.item(note); }); });
}

void add_placed_event(RecordWriter& record, const Pmu& pmu, const Count& count) {
  add_event(record, *count.event);
  if (!count.placement) return;
  record.field("counter", pmu.counter_name(count.placement->counter));
  if (count.event->minus) record.field("minus_counter", pmu.counter_name(count.placement->minus_counter));
}

void add_conditions(RecordWriter& record, std::string_view name, const Conditions& conditions) {
  record.object(name, [&] {
    for (const ConditionKind& kind : condition_kinds()) {
      Text<100> word;
      for (const char letter : conditions[kind.condition]) put(word, to_lower(letter));
      const auto number = conditions.number(kind.condition);
      number ? record.field(kind.name, *number) : record.field(kind.name, word);
    }
  });
}

void add_doses(RecordWriter& record, const Conditions& conditions, std::span<const Dose> doses) {
  const auto add = [&](std::string_view name, int64_t Dose::*amount) {
    record.array(name, [&] {
      for (const Dose& dose : doses) record.item(dose.*amount);
    });
  };
  const bool overflows = conditions.has(Condition::Overflow);
  const bool interrupts = overflows || conditions.has(Condition::Interrupts);
  if (!interrupts && !conditions.has(Condition::Faults) && !conditions.has(Condition::VmExits)) return;
  record.object("doses", [&] {
    if (interrupts) {
      record.object("interrupts", [&] {
        add("samples", &Dose::interrupts);
        add("after_progress", &Dose::interrupts_after_progress);
      });
    }
    if (conditions.has(Condition::Faults)) record.object("faults", [&] { add("samples", &Dose::faults); });
    if (conditions.has(Condition::VmExits)) record.object("vmexits", [&] { add("samples", &Dose::vmexits); });
  });
  if (!overflows) return;
  record.array("skids", [&] {
    for (const Dose& dose : doses) {
      if (dose.skid) record.item(*dose.skid);
    }
  });
}

void add_disturbed(RecordWriter& record, const Count& count) {
  record.array("disturbed", [&] {
    for (const DisturbedSample& sample : count.disturbed()) {
      record.object({}, [&] {
        record.field("raw", sample.raw);
        record.field("smis", sample.smis);
        record.field("nmis", sample.nmis);
      });
    }
  });
  record.field("disturbed_total", count.disturbed_total);
}

}  // namespace

void Records::machine(const Machine& machine) {
  const CpuIdentity& cpu = machine.cpu;
  RecordWriter record = next("machine");
  record.field("format", kRecordFormat);
  record.field("source", cpu.source);
  add_cpu(record, cpu, cpu.microcode);
  record.field("kernel", width_name(machine.kernel));
  record.field("firmware", machine.uefi ? "uefi" : "bios");
  record.field("boot_services", machine.boot_services);
  record.field("memory", machine.memory_bytes);
  record.field("apic", machine.apic);
  record.field("tsc_hz", machine.ticks_per_second);
}

void Records::proof(const CoreCounters& counters, const Proof& proof) {
  RecordWriter record = next("proof");
  add_core(record, counters);
  record.field("counter", counters.pmu->counter_name(proof.counter));
  record.field("event", proof.event);
  record.field("expected", proof.expected);
  record.field("measured", proof.measured);
  record.field("passed", !proof.failure);
  add_reason(record, proof.failure);
}

void Records::counters(const CoreCounters& counters) {
  RecordWriter record = next("pmu");
  add_core(record, counters);
  record.field("apic_id", counters.apic_id);
  record.field("microarchitecture", counters.cpu.microarchitecture);
  add_reason(record, counters.failure);
  if (!counters.pmu) return;
  const PmuDescription& description = counters.pmu->description();
  record.field("driver", description.driver);
  add_counter_names(record, "counters", *counters.pmu, counters.proved);
  if (counters.unproved != 0) add_counter_names(record, "unproved", *counters.pmu, counters.unproved);
  record.field("smi_source", counters.pmu->smi_source());
  if (description.notes.empty()) return;
  record.array("notes", [&] {
    for (const Reason& note : description.notes) record.item(note);
  });
}

void Records::calibration(const CoreCounters& counters, const Calibration& calibration, Crossing crossing) {
  const CounterEvent& event = calibration.assignment.event;
  const Cost& cost = *calibration.costs[crossing];
  RecordWriter record = next("calibration");
  add_core(record, counters);
  record.field("event", name_of(event.meaning));
  record.field("ring", ring_name(event.rings));
  record.field("counter", counters.pmu->counter_name(calibration.assignment.counter));
  record.field("code", Hex{event.code});
  record.field("width", static_cast<unsigned>(calibration.width));
  record.field("cost", crossing_name(crossing));
  record.field("least", cost.least);
  record.field("most", cost.most);
  record.field("exact", cost.exact);
}

void Records::progress(const ProgressPoint& progress) {
  RecordWriter record{out_, run_, 0, "progress"};
  record.field("benchmark", progress.benchmark);
  record.field("events", progress.events);
  record.field("steps", progress.steps);
  if (progress.steps) return;
  record.field("pass", progress.pass + 1);
  record.field("passes", progress.passes);
  record.field("sample", progress.sample + 1);
  record.field("samples", progress.samples);
}

void Records::benchmark(const CoreCounters& counters, const Benchmark& benchmark) {
  if (benchmark.is_first_region) program(counters, benchmark);
  if (benchmark.reference) reference(counters, benchmark);
  for (const Count& each : benchmark.counts) count(counters, benchmark, each);
}

void Records::program(const CoreCounters& counters, const Benchmark& benchmark) {
  RecordWriter record = next("program");
  record.field("benchmark", benchmark.run.label);
  add_program(record, benchmark);
  add_core(record, counters);
  if (benchmark.program) record.field("summary", benchmark.program->summary());
  if (benchmark.transcript) add_transcript(record, *benchmark.transcript);
  add_reason(record, benchmark.failure);
}

void Records::reference(const CoreCounters& counters, const Benchmark& benchmark) {
  const Region& region = *benchmark.reference;
  RecordWriter record = next("reference");
  record.field("benchmark", benchmark.run.label);
  add_program(record, benchmark);
  add_core(record, counters);
  record.field("region", region.name);
  record.field("instructions", region.readings[0]);
  record.field("rep_instructions", region.dose.rep_instructions);
  record.field("rep_iterations", region.dose.rep_iterations);
}

void Records::count(const CoreCounters& counters, const Benchmark& benchmark, const Count& count) {
  RecordWriter record = next("count");
  record.field("benchmark", benchmark.run.label);
  record.field("event", event_label(count.item));
  add_conditions(record, "conditions", benchmark.in_effect);
  if (benchmark.asked != benchmark.in_effect) add_conditions(record, "conditions_asked", benchmark.asked);
  record.field("expected", count.expected);
  record.field("samples", count.samples);
  record.field("status", verdict_name(*count.verdict));
  record.field("reason", count.reason);
  add_program(record, benchmark);
  record.field("region", count.region);
  if (benchmark.run.settings.study != Study::None)
    record.field("study", study_name(benchmark.run.settings.study));
  add_core(record, counters);
  if (count.event) add_placed_event(record, *counters.pmu, count);
  if (!count.raw.empty()) record.field("raw", count.raw);
  record.field("correction", count.correction);
  if (count.copies) {
    record.field("baseline", count.baseline);
    record.field("copies", count.copies);
    record.field("per_copy", ratio(median(count.samples), *count.copies));
  }
  if (count.cost_range)
    record.field("cost_range", std::array{count.cost_range->least, count.cost_range->most});
  if (!count.doses.empty()) add_doses(record, benchmark.in_effect, count.doses);
  if (count.disturbed_total != 0) add_disturbed(record, count);
}

void Records::error(std::string_view text, std::optional<unsigned> line) {
  RecordWriter record = next("error");
  record.field("text", text);
  record.field("line", line);
}

void Records::end(unsigned failures) { next("end").field("failed", failures); }

}  // namespace barecount
