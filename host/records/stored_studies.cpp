#include <deque>
#include <map>
#include <set>

#include "host/records/corrector.h"
#include "host/system/heap_arena.h"
#include "host/system/strings.h"
#include "kernel/core/events/term.h"
#include "kernel/core/study/studies.h"

namespace barecount {
namespace {

// The first release did not name a count's program or arguments. A label names one file with one set of
// arguments, but several labels may name the same. They do not if one is the other with a number, as in
// "prog (2)", or if both were run in the same way.
void name_programs(const std::vector<CountRecord*>& counts) {
  std::map<std::string_view, std::string_view> first_labels;  // By hash.
  std::map<std::string, std::string_view> runs;
  std::set<std::string_view> apart;
  for (const CountRecord* count : counts) {
    const std::string_view label = count->benchmark.label, hash = count->benchmark.hash;
    const std::string_view first = first_labels.try_emplace(hash, label).first->second;
    const std::string way = as_string(hash, ' ', name_of(*count->study), ' ', count->conditions);
    if (runs.try_emplace(way, label).first->second != label || (label != first && label.ends_with(')')))
      apart.insert(label);
  }
  for (CountRecord* count : counts) {
    const BenchmarkFields& benchmark = count->benchmark;
    count->program = apart.contains(benchmark.label) ? benchmark.label : first_labels[benchmark.hash];
    count->arguments = {&benchmark.hash, 1};  // A stick's plan can give two files one label.
  }
}

// `made_up_codes` leave out some of a program's stated work, as Intel's taken branches do system calls.
void upgrade(CountRecord& count, Figures& figures, const std::set<uint64_t>& made_up_codes) {
  const std::string_view label = count.event.label;
  if (count.caveat.find("speculative") != std::string_view::npos) count.speculative = true;
  if (const Result<ItemText> item = split_difference(label); item.ok() && item.value().minus) {
    const Result<Term> minus = parse_term(*item.value().minus);
    if (minus.ok() && minus.value().rings != count.event.rings) count.event.minus_rings = minus.value().rings;
  }
  // The walks were counted but not stored, and the fewest possible must not stand in for them.
  if (count.study == Study::PageWalks) count.conditions.tlb.reset();
  // For a raw code, our loop of CPUIDs was left in, or was subtracted along with work that it never counted.
  const bool is_made_up = count.event.code && made_up_codes.contains(count.event.code->value);
  if (count.conditions.vmexits > 0U && !find_portable(label.substr(0, label.find(':'))) &&
      (is_made_up || (figures.correction == 0 && !count.expected))) {
    figures.cost_range = IntegerPair{};
  }
}

// Gives the first release's counts what the studies now read.
void upgrade(std::vector<AnyRecord>& records, const std::vector<StoredRecord>& stored) {
  std::set<uint64_t> made_up_codes;
  std::vector<CountRecord*> counts;
  // Their doses were not stored, so these effects cannot be had again.
  for (const StoredRecord& record : stored) {
    const auto* const effect = record.as<EffectRecord>();
    if (effect && (effect->cause == Cause::PageWalks || effect->cause == Cause::Syscalls))
      records.emplace_back(*effect);
  }
  for (AnyRecord& record : records) {
    if (const auto* const cost = std::get_if<CalibrationRecord>(&record);
        cost && cost->least < 0 && cost->event.code)
      made_up_codes.insert(cost->event.code->value);
    auto* const count = std::get_if<CountRecord>(&record);
    if (auto* const figures = count ? std::get_if<Figures>(&count->outcome) : nullptr)
      upgrade(*counts.emplace_back(count), *figures, made_up_codes);
  }
  name_programs(counts);
}

// A study and an event. Its findings and effects are replaced together.
using Topic = std::pair<Study, std::string_view>;

Topic topic_of(const StoredRecord& record) {
  if (const auto* const finding = record.as<FindingRecord>()) return {finding->study, finding->event.label};
  const EffectRecord& effect = *record.as<EffectRecord>();
  return {enumerator_named<Study>(name_of(effect.cause)).value_or(Study::Syscalls), effect.event.label};
}

struct Conclusions final : ResultSink {
  // A stored record that says the same keeps its JSON.
  void add(const AnyRecord& record) override {
    const auto same = stored.find(serial_json(record));
    records.push_back(same != stored.end() ? *same->second : StoredRecord::of(record, run));
  }

  std::string_view run;
  std::map<std::string, const StoredRecord*> stored;
  std::vector<StoredRecord> records;
};

std::vector<StoredRecord> replaced_by_topic(const std::vector<StoredRecord>& stored,
                                            const std::vector<StoredRecord>& fresh) {
  std::map<Topic, std::deque<const StoredRecord*>> waiting;
  std::map<Topic, size_t> places;
  for (const StoredRecord& record : fresh) {
    const auto [study, event] = topic_of(record);
    waiting[{study, event}].push_back(&record);
    // The event's verdict rests on these two, so a stored one goes even if there is no new one.
    if (study == Study::Faults && waiting.contains({Study::Interrupts, event})) waiting[{Study::None, event}];
  }
  for (const StoredRecord& record : stored) ++places[topic_of(record)];
  std::vector<StoredRecord> merged;
  for (const StoredRecord& record : stored) {
    const auto found = waiting.find(topic_of(record));
    if (found == waiting.end()) merged.push_back(record);
    // Each place takes one new record, and a topic's last place takes the rest.
    for (bool takes = found != waiting.end(); takes && !found->second.empty(); found->second.pop_front()) {
      merged.push_back(*found->second.front());
      takes = places[found->first] == 1;
    }
    --places[topic_of(record)];
  }
  std::ranges::copy_if(fresh, std::back_inserter(merged),
                       [&](auto& record) { return !places.contains(topic_of(record)); });
  return merged;
}

}  // namespace

std::vector<StoredRecord> conclude_again(const std::vector<StoredRecord>& inputs,
                                         const std::vector<StoredRecord>& stored) {
  const std::optional<unsigned> revision = inputs[0].as<MachineRecord>()->revision;
  const auto is_beyond_studies = [](const StoredRecord& record) {
    const auto* const count = record.as<CountRecord>();
    return !record.unknown_values.empty() ||
           (count && (record.has_huge_number || !count->other_conditions.empty()));
  };
  if (revision > kRecordRevision || std::ranges::any_of(inputs, is_beyond_studies) ||
      std::ranges::any_of(stored, is_beyond_studies))
    return stored;

  std::vector<AnyRecord> records;
  records.reserve(inputs.size());
  for (const StoredRecord& record : inputs) records.push_back(*record.typed);
  const auto is_of_first_release = [](const StoredRecord& record) {
    return record.as<CountRecord>() && record.as<CountRecord>()->program.empty();
  };
  if (!revision && std::ranges::any_of(inputs, is_of_first_release)) upgrade(records, stored);
  std::vector<const AnyRecord*> results;
  results.reserve(records.size());
  for (const AnyRecord& record : records) results.push_back(&record);
  Conclusions conclusions;
  conclusions.run = inputs[0].run;
  for (const StoredRecord& record : stored) conclusions.stored.emplace(serial_json(*record.typed), &record);
  HeapArena scratch;
  if (!conclude_studies(results, scratch, conclusions).ok()) return stored;
  // The first release did not store all that its findings rest on.
  return revision ? conclusions.records : replaced_by_topic(stored, conclusions.records);
}

}  // namespace barecount
