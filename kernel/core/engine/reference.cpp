#include "kernel/core/engine/reference.h"

namespace barecount {
namespace {

ReferenceRecord totals_of(const Region& region) {
  const int64_t of_markers = kNamedMarkerInstructions * region.dose.transitions[Transition::Marker] +
                             kFastMarkerInstructions * region.dose.transitions[Transition::FastMarker];
  return {.instructions = region.readings[0] - of_markers,
          .rep_instructions = region.rep_instructions,
          .rep_iterations = region.rep_iterations};
}

Status add_counts_by_address(const EngineContext& context, Benchmark& benchmark, AddressCounts& counts,
                             std::span<ReferenceRecord> references) {
  TRY(counts.sort());
  benchmark.address_counts = &counts;
  const Result<Bytes> symbols = context.source.input_file(kSymbolsFile);
  for (size_t region = benchmark.first_reported_region(); region < references.size(); ++region) {
    references[region].files = TRY(encode_counts(sites_of(benchmark, region), counts.code_map,
                                                 symbols.ok() ? symbols.value() : Bytes{}, context.arena));
  }
  return Done{};
}

}  // namespace

Status step_through(const EngineContext& context, Benchmark& benchmark, CodeMap& map) {
  map.start({benchmark.run.name, benchmark.hash});
  std::optional<AddressCounts>& kept = TRY(context.arena.take<std::optional<AddressCounts>>(1)).front();
  AddressCounts& counts = kept.emplace(map, context.arena);
  Sample& sample = context.sample;
  sample.steps = &counts;
  Status traced = benchmark.trace(context, Trace::Instructions);
  sample.steps = nullptr;
  if (!traced.ok()) return traced;
  if (sample.refusal) return *sample.refusal;

  const std::span<ReferenceRecord> references =
      TRY(context.arena.take<ReferenceRecord>(sample.regions.size()));
  std::ranges::transform(sample.regions, references.begin(), totals_of);
  const Status added = add_counts_by_address(context, benchmark, counts, references);
  if (!added.ok()) benchmark.address_counts = nullptr;
  const std::string_view reason = added.ok() ? "" : TRY(context.arena.keep(added.failure()))->reason.view();
  for (ReferenceRecord& reference : references) {
    if (reference.files.empty()) reference.reason = reason;
    if (counts.has_other_tasks) reference.has_other_tasks = true;
    if (counts.has_timer_signals) reference.has_timer_signals = true;
    if (counts.reads_linux_clock) reference.reads_linux_clock = true;
  }
  benchmark.references = references;
  return Done{};
}

RegionSites sites_of(const Benchmark& benchmark, size_t region) {
  const AddressCounts& counts = *benchmark.address_counts;
  if (!benchmark.program->notes.copies()) return {counts.sites_in(region)};
  return {counts.sites_in(kTwiceRegion), counts.sites_in(kOnceRegion)};
}

FixedVector<Portable, 2> retired_meanings(const ResolvedEvent& event, const Benchmark& benchmark) {
  const auto is_retired = [&](const CounterEvent& term) {
    return term.meaning && std::ranges::count(kRetiredEvents, *term.meaning) != 0 &&
           term.rings == (benchmark.in_ring0() ? Rings::Kernel : Rings::User);
  };
  FixedVector<Portable, 2> meanings;
  if (!is_retired(event.plus) || (event.minus && !is_retired(*event.minus))) return meanings;
  meanings.push_back(*event.plus.meaning);
  if (event.minus) meanings.push_back(*event.minus->meaning);
  return meanings;
}

}  // namespace barecount
