#include "kernel/machine/report/table.h"

#include <bit>
#include <utility>

#include "kernel/core/program/call_names.h"
#include "kernel/core/study/fit.h"

namespace barecount {
namespace {

constexpr size_t kColumns = 79;
constexpr size_t kOutputLinesShown = 10;

using Cell = Text<28>;

void put_spaces(Sink& out, size_t count) {
  while (count-- > 0) put(out, ' ');
}

// A name or a program's output must not steer the terminal, or pass for a record.
void put_harmless(Sink& out, std::string_view text) {
  for (const char letter : text) put(out, letter >= ' ' && letter <= '~' && letter != '@' ? letter : '?');
}

void put_toned(Sink& out, std::string_view text, Tone tone) {
  if (tone != Tone::Plain) put(out, tone);
  put_harmless(out, text);
  if (tone != Tone::Plain) put(out, Tone::Plain);
}

Tone tone_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::Exact: return Tone::Good;
    case Verdict::Repeatable: return Tone::Note;
    case Verdict::Offset:
    case Verdict::Varies: return Tone::Doubt;
    case Verdict::Failed: return Tone::Bad;
    default: return Tone::Plain;
  }
}

void put_right(Sink& out, std::string_view text, size_t width) {
  put_spaces(out, std::max(width, text.size() + 1) - text.size());
  put(out, text);
}

}  // namespace

void TableWriter::paragraph(size_t indent, std::string_view text, Tone tone) {
  const size_t room = kColumns - indent;
  do {
    const size_t space = text.size() <= room ? text.size() : text.rfind(' ', room);
    const std::string_view line =
        text.substr(0, space == std::string_view::npos || space == 0 ? room : space);
    put_spaces(out_, indent);
    put_toned(out_, line, tone);
    put(out_, '\n');
    text = trim(text.substr(line.size()));
  } while (!text.empty());
}

void TableWriter::machine(const Machine& machine) {
  const CpuIdentity& cpu = machine.cpu;
  put(source_, cpu.source);
  say(Tone::Strong, cpu.brand.empty() ? cpu.vendor.view() : cpu.brand.view(), ": family ", Hex{cpu.family},
      ", model ", Hex{cpu.model}, ", stepping ", cpu.stepping);
  say(0, "Source: ", cpu.source, cpu.hypervisor.empty() ? "" : " under ", cpu.hypervisor, ". ",
      machine.uefi ? "UEFI, " : "BIOS, ", width_name(machine.kernel), " kernel, ", machine.memory_bytes >> 20,
      " MiB free.");
}

void TableWriter::proof(const Proof& proof) {
  if (proof.failure) say(Tone::Doubt, "Not used: ", proof.failure->reason);
}

void TableWriter::counters(const CoreCounters& counters) {
  if (counters.failure) return say(Tone::Bad, "Core ", counters.core, ": ", counters.failure->reason);
  const std::string_view type = core_type_name(counters.cpu.core_type);
  const std::string_view smis = counters.pmu->smi_source();
  say(0, "Core ", counters.core, type.empty() ? "" : ", ", type, ": ", counters.pmu->description().driver,
      ", ", std::popcount(counters.proved), " counters proved. ",
      smis.empty() ? "This CPU cannot count SMIs, so a sample may hold one." : "SMIs are counted by ", smis,
      smis.empty() ? "" : ".");
  for (const Reason& note : counters.pmu->description().notes) say(2, note);
  row("event", "expected", "measured", "difference", "verdict", Tone::Plain);
}

void TableWriter::benchmark(const CoreCounters& counters, const Benchmark& benchmark) {
  const Run& run = benchmark.run;
  if (const Region* const stepped = benchmark.reference) {
    say(0, run.label, ", ", stepped->name, ": single-stepping found ", Grouped{stepped->readings[0]},
        " instructions, with ", Grouped{stepped->dose.rep_iterations}, " rep iterations apart");
  }
  for (const Count& each : benchmark.counts)
    ++verdicts_[static_cast<size_t>(each.verdict.value_or(Verdict::Failed))];
  if (counters.failure && !benchmark.failure) return say(0, run.label, ": not run");
  const std::string_view region = benchmark.counts.front().region;
  const bool marked = region != kWholeProgram;
  if (benchmark.failure) {
    say(Tone::Bad, run.label, " failed: ", benchmark.failure->reason);
  } else {
    say(Tone::Strong, run.label, " (", width_name(benchmark.program->width), marked ? ", region " : "",
        marked ? region : "", "): ", counters.cpu.source, ", ", run.settings.samples,
        run.settings.samples == 1 ? " sample" : " samples");
    if (!benchmark.conditions.empty())
      say(2, "with ", benchmark.conditions, benchmark.delivered.empty() ? "" : ": ", benchmark.delivered);
    for (const Count& each : benchmark.counts) count(each);
  }
  if (benchmark.transcript) transcript(*benchmark.transcript);
}

void TableWriter::row(std::string_view event, std::string_view expected, std::string_view measured,
                      std::string_view difference, std::string_view verdict, Tone tone) {
  constexpr size_t kEventColumns = 22;
  if (event.size() > kEventColumns) {
    say(2, event);
    event = {};
  }
  put_spaces(out_, 2);
  put_harmless(out_, event);
  put_spaces(out_, kEventColumns - event.size());
  put_right(out_, expected, 15);
  put_right(out_, measured, 15);
  put_right(out_, difference, 12);
  put_spaces(out_, 2);
  put_toned(out_, verdict, tone);
  put(out_, '\n');
}

void TableWriter::count(const Count& count) {
  const auto [least, most] = std::minmax_element(count.samples.begin(), count.samples.end());
  Cell expected, measured, difference;
  if (count.expected) put(expected, Grouped{*count.expected});
  if (!count.samples.empty()) put(measured, Grouped{*least});
  if (count.expected && !count.samples.empty()) {
    const auto surplus =
        static_cast<int64_t>(static_cast<uint64_t>(*least) - static_cast<uint64_t>(*count.expected));
    print(difference, surplus > 0 ? "+" : "", Grouped{surplus});
  }
  row(event_label(count.item), expected, measured, difference, verdict_name(*count.verdict),
      tone_of(*count.verdict));

  if (!count.reason.empty()) say(4, count.reason);
  if (count.verdict == Verdict::Varies) say(4, "from ", Grouped{*least}, " to ", Grouped{*most});
  if (!count.samples.empty() && !count.event->plus.caveat.empty()) say(4, count.event->plus.caveat);
  if (count.copies)
    say(4, ratio(median(count.samples), *count.copies), " per copy, of ", Grouped{*count.copies});
  if (count.cost_range) {
    say(4, "raw: entry and calls add ", Grouped{count.cost_range->least}, " to ",
        Grouped{count.cost_range->most});
  }
  if (count.disturbed_total != 0) say(4, count.disturbed_total, " disturbed samples were set aside");
}

void TableWriter::transcript(const Transcript& transcript) {
  for (const UnservedCall& call : transcript.unserved) {
    say(2, "system call ", call.number, " (", system_call_name(call.abi, call.number),
        ") got ENOSYS; calls: ", call.calls);
  }
  for_each_note(transcript, [&](std::string_view note) { say(2, note); });
  std::string_view output = transcript.output;
  for (size_t shown = 0; !output.empty() && shown < kOutputLinesShown; ++shown) {
    say(2, "| ", take_until(output, "\n").substr(0, kColumns - 4));
  }
  if (!output.empty()) say(2, "| ... ", transcript.output_bytes, " bytes in all");
}

void TableWriter::error(std::string_view text, std::optional<unsigned> line) {
  if (line) return say(Tone::Bad, "plan.txt, line ", *line, ": ", text);
  say(Tone::Bad, "Error: ", text);
}

void TableWriter::end(unsigned failures) {
  put(out_, '\n');
  bool has_counts = false;
  for (size_t index = 0; index < verdicts_.size(); ++index) {
    if (verdicts_[index] == 0) continue;
    const auto verdict = static_cast<Verdict>(index);
    std::exchange(has_counts, true) ? put(out_, ", ") : print(out_, "Counts (", source_, "): ");
    put_toned(out_, Cell::of(verdicts_[index], ' ', verdict_name(verdict)), tone_of(verdict));
  }
  if (has_counts) put(out_, '\n');
  if (failures == 0) return say(Tone::Strong, "Finished.");
  say(Tone::Bad, "Finished, with ", failures, failures == 1 ? " failure." : " failures.");
}

}  // namespace barecount
