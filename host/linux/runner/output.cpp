#include "host/linux/runner/output.h"

#include <sys/random.h>
#include <sys/utsname.h>
#include <termios.h>

#include "host/linux/runner/system.h"
#include "kernel/core/engine/known_programs.h"
#include "kernel/machine/report/fields.h"
#include "kernel/machine/report/records.h"

namespace barecount::under_linux {
namespace {

void add_core(RecordWriter& record, const Processor& processor) {
  record.field("core", processor.number);
  record.field("core_type", core_type_name(processor.cpu.core_type));
}

void add_program(RecordWriter& record, const Subject& subject) {
  record.field("hash", subject.hash);
  record.field("width", static_cast<unsigned>(subject.width));
  if (subject.program) add_parameters(record, *subject.program);
}

void add_notes(RecordWriter& record, const auto& notes) {
  if (notes.empty()) return;
  record.array("notes", [&] {
    for (const auto& note : notes) record.item(note);
  });
}

void add_doses(RecordWriter& record, const Outcome& outcome) {
  record.object("doses", [&] {
    for (const auto& dose : outcome.doses) {
      const Series& series = dose.second;
      if (series.samples.size() != outcome.raw.samples.size()) continue;
      record.object(dose.first, [&] {
        record.field("samples", series.samples);
        record.field("gate", series.gate);
        record.field("how", series.source.how);
        record.field("bound", series.source.bound);
      });
    }
  });
}

// The end marker's own work lies inside a named region: two moves and a system call.
int64_t marker_work(const CounterEvent& event) {
  if (event.meaning == Portable::Instructions) return kNamedMarkerInstructions;
  return event.meaning == Portable::Branches || event.meaning == Portable::Taken ||
                 event.meaning == Portable::Far
             ? 1
             : 0;
}

std::vector<int64_t> corrections(const Tallied& tallied, const Outcome& outcome) {
  const std::optional<ResolvedEvent>& event = tallied.event;
  const int64_t each = event ? marker_work(event->plus) - (event->minus ? marker_work(*event->minus) : 0) : 0;
  std::vector<int64_t> amounts = outcome.named_markers;
  for (int64_t& amount : amounts) amount *= each;
  return amounts;
}

std::optional<int64_t> expected_of(const Measurement& measurement, const Tallied& tallied) {
  const std::optional<Program>& program = measurement.launch.subject.program;
  if (!program || measurement.rehearsal.regions.size() > 1) return std::nullopt;
  if (tallied.event) return stated_count(*program, *tallied.event);
  const auto name = find_portable(tallied.item);
  return name ? program->expected(name_of(name)) : std::nullopt;
}

}  // namespace

Output::Output() {
  // Early in a boot Linux may have no entropy, and then the clock must do.
  getrandom(&run_, sizeof run_, GRND_NONBLOCK);
  run_ ^= static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
}

void Output::write(std::string_view text) {
  line_ += text;
  if (!line_.ends_with('\n')) return;
  for (std::string_view rest = line_; !rest.empty();) {
    const ssize_t written = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (written < 0) _exit(1);
    rest.remove_prefix(static_cast<size_t>(written));
  }
  line_.clear();
}

void Output::machine(const Processor& processor) {
  const CpuIdentity& cpu = processor.cpu;
  const bool on_model = cpu.source == "model";
  utsname system{};
  uname(&system);
  RecordWriter record = next("machine");
  record.field("format", kRecordFormat);
  record.field("source", on_model ? "linux-on-model" : "linux");
  add_cpu(record, cpu, on_model ? std::nullopt : number_after(file_text("/proc/cpuinfo"), "\nmicrocode"));
  record.field("kernel", width_name(Width::Bits64));
  record.field("release", system.release);
  record.field("nmi_watchdog", nmi_watchdog_is_on());
  record.field("smt", smt_is_on());
}

void Output::pmu(const Processor& processor) {
  RecordWriter record = next("pmu");
  add_core(record, processor);
  record.field("microarchitecture", processor.cpu.microarchitecture);
  record.field("reason", processor.why_no_counts);
  if (processor.why_no_counts) return;
  record.field("driver", sentence("Linux's ", processor.linux_driver,
                                  processor.linux_driver.empty() ? "" : " ", "driver"));
  std::vector<std::string_view> notes;
  if (!processor.interrupts)
    notes.emplace_back("This CPU has no reliable interrupt event, so /proc/interrupts gives a bound.");
  if (nmi_watchdog_is_on() == true) {
    notes.emplace_back(
        "The NMI watchdog holds a counter and raises NMIs: `sysctl kernel.nmi_watchdog=0` stops it.");
  }
  add_notes(record, notes);
}

void Output::progress(const ProgressPoint& progress) {
  const auto now = std::chrono::steady_clock::now();
  if (progress.sample != 0 && now - last_progress_ < std::chrono::seconds{1}) return;
  last_progress_ = now;
  Records{*this, run_}.progress(progress);
  // A serial port that is still sending would interrupt the sample.
  tcdrain(STDOUT_FILENO);
}

void Output::results(const Measurement& measurement) {
  if (measurement.failure) ++failures_;
  program(measurement);
  for (size_t region = 0; region < std::max<size_t>(1, measurement.rehearsal.regions.size()); ++region) {
    for (const Tallied& tallied : measurement.events) count(measurement, tallied, region);
  }
}

void Output::program(const Measurement& measurement) {
  const Subject& subject = measurement.launch.subject;
  RecordWriter record = next("program");
  record.field("benchmark", subject.run.label);
  add_program(record, subject);
  add_core(record, measurement.processor);
  if (subject.is_dynamic()) record.field("dynamic", true);
  if (subject.program) record.field("summary", subject.program->summary());
  add_output_and_unserved(record, *measurement.rehearsal.transcript);
  add_notes(record, measurement.rehearsal.notes);
  record.field("reason", measurement.failure);
}

void Output::count(const Measurement& measurement, const Tallied& tallied, size_t region) {
  const auto& regions = measurement.rehearsal.regions;
  const Outcome none;
  const Outcome& outcome = tallied.refusal ? none : tallied.outcomes[region];
  const std::vector<int64_t> corrected_by = corrections(tallied, outcome);
  std::vector<int64_t> samples = outcome.raw.samples;
  std::ranges::transform(samples, corrected_by, samples.begin(), std::minus{});
  const std::optional<int64_t> expected = expected_of(measurement, tallied);

  RecordWriter record = next("count");
  record.field("benchmark", measurement.launch.subject.run.label);
  record.field("event", event_label(tallied.item));
  record.object("conditions", [] {});
  record.field("expected", expected);
  record.field("samples", samples);
  record.field("status", verdict_name(tallied.refusal.value_or(judge(samples, expected))));
  record.field("reason", tallied.reason);
  add_program(record, measurement.launch.subject);
  record.field("region", regions.empty() ? kWholeProgram : regions[region].name);
  add_core(record, measurement.processor);
  if (tallied.event) add_event(record, *tallied.event);
  if (tallied.refusal) return;
  if (const Gauge& source = outcome.raw.source; tallied.is_software) {
    record.field("ring", source.ring);
    record.field("unit", source.unit);
    record.field("how", source.how);
    if (source.bound) record.field("caveat", "from /proc, which adds the faults that system calls take");
  }
  record.field("raw", outcome.raw.samples);
  if (std::ranges::min(corrected_by) == std::ranges::max(corrected_by))
    record.field("correction", corrected_by.front());
  add_doses(record, outcome);
}

void Output::error(std::string_view text) {
  ++failures_;
  next("error").field("text", text);
}

void Output::end() { next("end").field("failed", failures_); }

}  // namespace barecount::under_linux
