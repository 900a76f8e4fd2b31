#include "kernel/core/engine/benchmark_records.h"

#include "kernel/core/base/utf8.h"
#include "kernel/core/base/words.h"
#include "kernel/core/engine/guest.h"
#include "kernel/core/engine/reference.h"
#include "kernel/core/engine/smi_dose.h"
#include "kernel/core/program/call_names.h"
#include "kernel/core/program/contended.h"
#include "kernel/core/results/summary.h"

namespace barecount {
namespace {

struct Letters final : Sink {
  void write(std::string_view text) override { end = std::ranges::copy(text, end).out; }
  char* end = nullptr;
};

// JSON would turn every byte that is not UTF-8 into U+FFFD, and so give different counts one name.
Result<std::string_view> as_utf8(Arena& arena, std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](char byte) { return static_cast<uint8_t>(byte) < 0x80; })) return bytes;
  Letters letters;
  const char* const start = letters.end = TRY(arena.take<char>(4 * bytes.size())).data();
  put_as_utf8(letters, bytes);
  return std::string_view{start, letters.end};
}

Result<Texts> split_words(Arena& arena, std::string_view quoted) {
  Letters letters;
  letters.end = TRY(arena.take<char>(quoted.size())).data();
  const std::span<std::string_view> words = TRY(arena.take<std::string_view>((quoted.size() + 1) / 2));
  size_t count = 0;
  for (; !quoted.empty(); ++count) {
    const char* const start = letters.end;
    const size_t size = TRY(take_word(quoted, letters));
    words[count] = TRY(as_utf8(arena, {start, size}));
  }
  return Texts{words.first(count)};
}

Result<std::span<const SweptValue>> split_swept(Arena& arena, std::string_view text) {
  const std::span<SweptValue> values =
      TRY(arena.take<SweptValue>(static_cast<size_t>(std::ranges::count(text, ',')) + 1));
  size_t count = 0;
  while (!text.empty()) values[count++] = take_swept_value(text);
  return std::span<const SweptValue>{values.first(count)};
}

// Of several copies of a library, only those that the loader has opened, where that is known.
Result<std::span<const LibraryFields>> libraries_in(Arena& arena, const Inputs& inputs,
                                                    const Transcript& transcript) {
  const auto is_library = [](const InputFile& file) {
    return !file.is_named && file.kind == InputFile::Kind::File;
  };
  const auto was_opened = [&](const InputFile& file) {
    return std::ranges::any_of(transcript.opened_libraries,
                               [&](const InputFile* opened) { return opened->hash == file.hash; });
  };
  const std::span<const InputFile*> copies =
      TRY(arena.take<const InputFile*>(static_cast<size_t>(std::ranges::count_if(inputs.files, is_library))));
  size_t size = 0;
  for (const InputFile& file : inputs.files) {
    if (is_library(file)) copies[size++] = &file;
  }
  const std::span<LibraryFields> libraries = TRY(arena.take<LibraryFields>(std::exchange(size, 0)));
  for (const InputFile* const file : copies) {
    const auto was_chosen = [&](const InputFile* copy) {
      return copy->name() == file->name() && was_opened(*copy);
    };
    if (was_opened(*file) || std::ranges::none_of(copies, was_chosen))
      libraries[size++] = {file->path, file->hash};
  }
  return std::span<const LibraryFields>{libraries.first(size)};
}

Result<Texts> notes_in(Arena& arena, const Transcript& transcript) {
  FixedVector<std::string_view, kMaxNotes + 4> notes;
  for (const std::string_view note : transcript.notes.texts()) notes.push_back(note);
  Reason calls;
  for (const std::string_view call : transcript.fixed_answers.texts())
    print(calls, calls.empty() ? "it got a fixed answer, and not your machine's, from " : ", ", call);
  if (!calls.empty()) notes.push_back(*TRY(arena.keep(calls)));
  const std::pair<uint64_t, std::string_view> unlisted[] = {
      {transcript.unlisted_calls, " more calls got ENOSYS"},
      {transcript.missing.left_out(), " more look-ups found no file"},
      {transcript.notes.left_out(), " more answers may differ from Linux's"}};
  for (const auto& [number, text] : unlisted) {
    if (number != 0) notes.push_back(*TRY(arena.keep(Reason::of(number, text))));
  }
  const std::span<std::string_view> kept = TRY(arena.take<std::string_view>(notes.size()));
  std::ranges::copy(notes, kept.begin());
  return Texts{kept};
}

Status report_program(const EngineContext& context, const Benchmark& benchmark, const BenchmarkFields& fields,
                      const Transcript& transcript) {
  FixedVector<UnservedCallFields, kMaxUnservedCalls> unserved;
  for (const UnservedCall& call : transcript.unserved)
    unserved.push_back({system_call_name(call.abi, call.number), call.path, call.number, call.calls});

  ProgramRecord record{.benchmark = fields,
                       .core = context.description().core,
                       .output = transcript.output,
                       .unserved = unserved,
                       .missing_files = transcript.missing.texts(),
                       .notes = TRY(notes_in(context.arena, transcript))};
  if (benchmark.program) record.summary = benchmark.program->summary();
  if (benchmark.program && benchmark.program->is_dynamic()) record.dynamic = true;
  if (benchmark.program) record.world = context.source.world_of(*benchmark.program);
  record.libraries = TRY(libraries_in(context.arena, *benchmark.inputs, transcript));
  if (transcript.output_bytes != 0) record.output_bytes = transcript.output_bytes;
  if (benchmark.failure) record.reason = benchmark.failure->reason;
  if (const std::optional<Failure>& last = context.sample.program_failure;
      last && last->reason.view() == record.reason)
    record.invalid_opcode = context.sample.invalid_opcode;
  context.results.add(record);
  return Done{};
}

void describe_event(CountRecord& count, const EventRow& row) {
  count.event.label = row.label;
  count.counter = row.counter;
  count.minus_counter = row.minus_counter;
  if (row.software) {
    count.event.rings = row.software->rings;
    count.unit = row.software->unit;
    count.how = row.software->how;
    count.caveat = row.software->caveat;
  }
  if (row.clock) count.event.rings = Rings::Both;
  if (!row.event) return;
  const auto& [plus, minus, is_sum] = *row.event;
  count.event.rings = plus.rings;
  count.event.code = Hex{plus.code};
  if (!minus) count.event.meaning = plus.meaning;
  if (plus.second.msr != 0) count.event.config1 = Hex{plus.second.value};
  if (minus && minus->second.msr != 0) count.event.minus_config1 = Hex{minus->second.value};
  if (is_sum) count.event.is_sum = true;
  if (minus) count.event.minus_code = Hex{minus->code};
  if (minus && minus->rings != plus.rings) count.event.minus_rings = minus->rings;
  count.caveat = plus.caveat.empty() && minus ? minus->caveat : plus.caveat;
  if (plus.speculative || (minus && minus->speculative)) count.speculative = true;
}

// Of the other events that follow from the reference, the host works out what is expected.
Status add_expectation(Arena& arena, const Benchmark& benchmark, const EventRow& row, size_t region,
                       CountRecord& count) {
  // An event that this CPU lacks is expected all the same.
  const ResolvedEvent event =
      row.event.value_or(ResolvedEvent{{.meaning = find_portable(row.item)}, std::nullopt});
  // What a program states is one figure, which cannot be that of several regions.
  if (benchmark.regions.size() <= 1) count.expected = stated_count(*benchmark.program, event);
  if (benchmark.references.empty()) return Done{};
  const ReferenceRecord& reference = benchmark.references[region];
  count.meanings = *TRY(arena.keep(retired_meanings(event, benchmark)));
  const bool varies = reference.has_other_tasks || reference.has_timer_signals || reference.reads_linux_clock;
  if (!count.expected && !varies && count.meanings.size() == 1 && count.meanings[0] == Portable::Instructions)
    count.expected = reference.instructions;
  return Done{};
}

Status add_page_walks(Arena& arena, const Benchmark& benchmark, size_t region, Figures& figures) {
  const size_t row = benchmark.rows.size() - 1;
  const auto* const walks = std::get_if<Figures>(&benchmark.cell(region, row).outcome);
  if (!walks || benchmark.rows[row].refusal) return Done{};
  const std::span<DoseSeries> doses = TRY(arena.take<DoseSeries>(figures.doses.size() + 1));
  *std::ranges::copy(figures.doses, doses.begin()).out = {Cause::PageWalks,
                                                          walks->copies ? walks->samples : walks->raw};
  figures.doses = doses;
  return Done{};
}

// A CPU whose count goes wrong under contention looks clean without it.
std::string_view contention_caveat(const Benchmark& benchmark) {
  const Conditions& conditions = benchmark.in_effect;
  if (conditions.neighbour == Busy::Lock || conditions.sibling == Busy::Lock) {
    // The bundled benchmarks lock the first line of their data. Another program may not.
    if (!benchmark.program->summary().empty() || named_contended_address(*benchmark.program)) return {};
    return "had contention only for the first line of the program's data: name another barecount_contended";
  }
  if (conditions.speclockmap != Switch::On || benchmark.run.settings.study != Study::None) return {};
  return "had no contention for its locks, without which SpecLockMap seldom shows: add neighbour=lock";
}

// Retired work is the same whatever the caches and the predictors hold.
std::string_view caveat_of_harness(const Benchmark& benchmark, const EventRow& row, const CountCell& cell) {
  const auto is_retired = [](const CounterEvent& event) {
    return event.meaning && event.meaning <= Portable::Smis && event.meaning != Portable::Cycles;
  };
  const Notes& notes = benchmark.program->notes;
  if (!cell.caveat.empty() || row.software ||
      (row.event && is_retired(row.event->plus) && is_retired(row.event->minus.value_or(row.event->plus))))
    return cell.caveat;
  if (notes.harness_pauses() > 0U && !cell.was_read_in_ring3)
    return "here each pause is a system call, which disturbs the caches and the predictors";
  return notes.harness_uses_memory()
             ? "the snippet leaves no register free, so each read of the counter touches a cache line"
             : "";
}

// `count` has all that the region's counts share.
Status report_count(const EngineContext& context, const Benchmark& benchmark, CountRecord count,
                    size_t region, size_t index) {
  const EventRow& row = benchmark.rows[index];
  const CountCell cell = benchmark.regions.empty() ? CountCell{} : benchmark.cell(region, index);
  describe_event(count, row);
  if (const auto errata = row.event && benchmark.is_calibrated()
                              ? context.description().pmu->errata_of(*row.event)
                              : ErrataText{};
      !errata.empty())
    count.errata = *TRY(context.arena.keep(errata));
  if (benchmark.program && !cell.lacks_stated_work)
    TRY(add_expectation(context.arena, benchmark, row, region, count));
  count.steps = cell.steps;
  if (cell.disturbed_total != 0) count.disturbed_total = cell.disturbed_total;
  count.outcome = row.refusal ? Refusal{*row.refusal, row.reason} : cell.outcome;
  if (auto* const figures = std::get_if<Figures>(&count.outcome)) {
    figures->verdict = judge(figures->samples, count.expected);
    if (row.clock == ClockEvent::Cycles) figures->verdict = Verdict::Estimate;
    if (benchmark.run.settings.statistic != Statistic::Median)
      figures->statistic = benchmark.run.settings.statistic;
    if (const std::string_view caveat = caveat_of_harness(benchmark, row, cell); !caveat.empty())
      count.caveat =
          *TRY(context.arena.keep(Text<640>::of(caveat, count.caveat.empty() ? "" : "; ", count.caveat)));
    if (const std::string_view caveat = TRY(account_for_smis(row, count.expected, *figures, context.arena));
        !caveat.empty())
      count.caveat =
          *TRY(context.arena.keep(Text<640>::of(caveat, count.caveat.empty() ? "" : "; ", count.caveat)));
    if (benchmark.in_ring0() && count.event.rings == Rings::User)
      count.caveat = "it counts only ring 3, and the snippet runs in ring 0: add :k to the event";
    if (const std::string_view caveat = contention_caveat(benchmark); !caveat.empty())
      count.caveat =
          *TRY(context.arena.keep(Text<640>::of(count.caveat, count.caveat.empty() ? "" : "; ", caveat)));
    if (benchmark.counts_walks()) TRY(add_page_walks(context.arena, benchmark, region, *figures));
  }
  if (const Text<400> caveat = context.host && !row.clock ? guest_caveat(*context.host, count) : Text<400>{};
      !caveat.empty())
    count.caveat =
        *TRY(context.arena.keep(Text<640>::of(count.caveat, count.caveat.empty() ? "" : "; ", caveat)));
  context.results.add(count);
  return Done{};
}

}  // namespace

Status report_benchmark(const EngineContext& context, const Benchmark& benchmark,
                        const Transcript& transcript) {
  const Run& run = benchmark.run;
  CountRecord count{.benchmark = {TRY(as_utf8(context.arena, run.label))},
                    .core = context.description().core,
                    .conditions = benchmark.in_effect};
  count.name = TRY(as_utf8(context.arena, run.name));
  count.swept = run.settings.swept;
  count.swept_values = TRY(split_swept(context.arena, count.swept));
  for (const std::string_view code : TRY(split_words(context.arena, run.settings.snippet)))
    count.snippet = code;
  count.arguments = TRY(split_words(context.arena, run.arguments));
  if (benchmark.asked != benchmark.in_effect) count.conditions_asked = benchmark.asked;
  if (run.settings.study != Study::None) {
    count.study = run.settings.study;
    count.program = run.program;
  }
  if (const Program* const program = benchmark.program) {
    count.benchmark.hash = benchmark.hash;
    count.benchmark.inputs = *TRY(context.arena.keep(benchmark.inputs->hash()));
    count.benchmark.width = program->width;
    if (const auto parameter = program->notes.parameter())
      count.benchmark.parameter = {parameter->name, parameter->value};
  }
  TRY(report_program(context, benchmark, count.benchmark, transcript));

  const std::span<const RegionName> regions = benchmark.regions;
  for (size_t region = benchmark.first_reported_region(); region < std::max<size_t>(regions.size(), 1);
       ++region) {
    count.region = regions.empty() ? kWholeProgram : TRY(as_utf8(context.arena, regions[region]));
    if (!benchmark.references.empty()) {
      ReferenceRecord reference = benchmark.references[region];
      reference.benchmark = count.benchmark;
      reference.core = count.core;
      reference.region = count.region;
      context.results.add(reference);
    }
    for (size_t row = 0; row + (benchmark.counts_walks() ? 1 : 0) < benchmark.rows.size(); ++row)
      TRY(report_count(context, benchmark, count, region, row));
  }
  return Done{};
}

}  // namespace barecount
