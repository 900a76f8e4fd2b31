#include "host/compare/record_parser.h"

#include <simdjson.h>

#include <algorithm>
#include <cmath>

#include "host/import/reading.h"
#include "host/records/record.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

using simdjson::dom::array;
using simdjson::dom::element;
using simdjson::dom::object;
using Field = simdjson::simdjson_result<element>;

template <class T>
std::optional<T> as(Field field) {
  T value;
  return std::move(field).get(value) == simdjson::SUCCESS ? std::optional{value} : std::nullopt;
}

// Other tools write 5 back as 5.0, which is still exact below 2^53.
std::optional<int64_t> as_whole(Field field) {
  if (const auto whole = as<int64_t>(field)) return whole;
  const double number = as<double>(field).value_or(0.5);
  if (std::abs(number) >= 0x1p53 || number != std::trunc(number)) return std::nullopt;
  return static_cast<int64_t>(number);
}

bool is_true(Field field) { return as<bool>(field).value_or(false); }

template <class Use>
void for_each(Field field, Use use) {
  if (const std::optional<array> items = as<array>(field)) {
    for (element item : *items) use(Field{element{item}});
  }
}

}  // namespace

class RecordParser::Parser {
 public:
  Parser(Results& results, size_t file) : results_(results), file_(file) {}

  bool take(std::string_view json) {
    const std::optional<object> record = as<object>(parser_.parse(json.data(), json.size()));
    if (!record) return false;
    const auto type = as<std::string_view>((*record)["type"]);
    const Name id = name((*record)["run"]);
    if (!type || id.empty()) return type == "difference";
    if (type == "machine") return take_machine(*record, id);
    if (foreign_runs_.contains(id)) return false;
    if (type == "count") return take_count(*record, run_of(id));
    if (type == "effect") return take_effect(*record, run_of(id));
    if (type == "calibration") take_calibration(*record, run_of(id));
    if (type == "program") take_program(*record, run_of(id));
    return true;
  }

 private:
  Name name(Field field) {
    if (const auto text = as<std::string_view>(field)) return results_.names(*text);
    if (const auto number = as_whole(field)) return results_.names(std::to_string(*number));
    return field.error() != simdjson::SUCCESS || field.is_null()
               ? Name{}
               : results_.names(simdjson::minify(field.value()));
  }

  // Nothing unless it is an array of whole numbers.
  std::optional<Numbers> numbers(Field field) {
    const std::optional<array> items = as<array>(field);
    if (!items) return std::nullopt;
    const std::span<int64_t> kept = results_.new_numbers(items->size());
    size_t index = 0;
    for (element item : *items) {
      const std::optional<int64_t> whole =
          item.is_int64() ? item.get_int64().value_unsafe() : as_whole(element{item});
      if (index == kept.size() || !whole) return std::nullopt;
      kept[index++] = *whole;
    }
    return kept;
  }

  const Machine* machine_for(Machine machine) {
    machine.is_bare = *machine.source == "hardware" || *machine.source == "vm" || *machine.source == "model";
    machine.is_simulated = *machine.tool == import::kExpBbv || *machine.tool == import::kLackey;
    return &*results_.machines.insert(machine).first;
  }

  Run& run_of(Name id) {
    Run*& run = runs_[id];
    if (run == nullptr) {
      Machine unknown;
      unknown.source = results_.names("unknown");
      run = &results_.runs.emplace_back(Run{id, file_, machine_for(unknown)});
    }
    return *run;
  }

  bool take_machine(object record, Name id) {
    if (record["format"].error() == simdjson::SUCCESS && as_whole(record["format"]) != kRecordFormat) {
      foreign_runs_.insert(id);
      return false;
    }
    const auto field = [&](const char* key) { return name(record[key]); };
    if (*run_of(id).machine->source != "unknown") runs_.erase(id);
    run_of(id).machine = machine_for({field("source"), field("tool"), field("cpu"), field("vendor"),
                                      field("family"), field("model"), field("stepping"), field("microcode"),
                                      field("hypervisor"), field("microarchitecture")});
    return true;
  }

  bool take_event_field(std::string_view key, Field value, EventFields& event) {
    Name* field = key == "event"        ? &event.spelling
                  : key == "meaning"    ? &event.meaning
                  : key == "code"       ? &event.code
                  : key == "minus_code" ? &event.minus_code
                  : key == "ring"       ? &event.ring
                  : key == "core_type"  ? &event.core_type
                                        : nullptr;
    if (field != nullptr) *field = name(value);
    return field != nullptr;
  }

  Name settings(Field field) {
    const std::optional<object> fields = as<object>(field);
    if (!fields || fields->size() == 0) return {};
    std::vector<std::string> pairs;
    for (auto [key, value] : *fields) pairs.push_back(std::string{key} + '=' + *name(element{value}));
    std::sort(pairs.begin(), pairs.end());
    return results_.names(joined(pairs, ", "));
  }

  // False if a dose does not have one whole number for each sample.
  bool take_doses(object fields, Count& count) {
    Doses& doses = results_.doses.emplace_back();
    count.doses = &doses;
    for (auto [key, value] : fields) {
      const auto* known = std::find(kDisturbanceNames.begin(), kDisturbanceNames.end(), key);
      if (known == kDisturbanceNames.end()) continue;
      const std::optional<Numbers> samples = numbers(value["samples"]);
      if (!samples || samples->size() != count.samples.size()) return false;
      doses[static_cast<size_t>(known - kDisturbanceNames.begin())] = {
          *samples, name(value["how"]), is_true(value["bound"]),
          as<std::string_view>(value["gate"]) == "int80"};
    }
    return true;
  }

  bool take_count(object record, const Run& run) {
    Count count;
    count.run = &run;
    std::optional<object> doses;

    std::optional<Numbers> samples = Numbers{};
    for (auto [key, item] : record) {
      const Field value{element{item}};
      if (take_event_field(key, value, count.event)) continue;
      if (key == "benchmark") count.benchmark = name(value);
      if (key == "hash") count.hash = name(value);
      if (key == "region") count.region = name(value);
      if (key == "core") count.core = name(value);
      if (key == "status") count.status = name(value);
      if (key == "caveat") count.caveat = name(value);
      if (key == "study") count.serves_study = true;
      if (key == "conditions") count.conditions = settings(value);
      if (key == "expected" && !(count.expected = as_whole(value)) && !value.is_null()) return false;
      if (key == "correction") count.correction = as_whole(value);
      if (key == "width") count.is_narrow = as_whole(value) == 32;
      if (key == "cost_range") count.holds_cost = value.is_array();
      if (key == "unit") count.is_quantity |= !name(value).empty() && *name(value) != "count";
      if (key == "invocations") count.invocations = numbers(value).value_or(Numbers{});
      if (key == "doses") doses = as<object>(value);
      if (key == "samples" && !value.is_null()) samples = numbers(value);
    }
    if (count.benchmark.empty() || count.event.spelling.empty() || count.status.empty()) return false;
    if (!samples && !count.is_quantity) return false;
    count.samples = samples.value_or(Numbers{});
    if (doses && !count.samples.empty() && !take_doses(*doses, count)) return false;

    results_.counts.push_back(count);
    return true;
  }

  Effect effect_of(object record, const Run& run) {
    Effect effect;
    effect.run = &run;
    for (auto [key, value] : record) take_event_field(key, element{value}, effect.event);
    effect.core = name(record["core"]);
    effect.exact = is_true(record["exact"]);
    return effect;
  }

  bool take_effect(object record, Run& run) {
    Effect effect = effect_of(record, run);
    effect.cause = name(record["cause"]);
    const std::optional<double> per = as<double>(record["per"]);
    if (effect.cause.empty() || effect.event.spelling.empty()) return false;
    if (!per) return record["per"].error() != simdjson::SUCCESS;  // A cause that could not be measured.
    effect.per = *per;
    effect.holds_own_work = is_true(record["includes_own_work"]);

    effect.per_int80 = as<double>(record["by_gate"]["int80"]);
    effect.per_syscall = as<double>(record["by_gate"]["syscall"]);
    for_each(record["points"], [&](Field point) {
      const std::optional<double> dose = as<double>(point.at(0)), count = as<double>(point.at(1));
      if (dose && count) effect.points.emplace_back(*dose, *count);
    });
    results_.effects.push_back(std::move(effect));
    return true;
  }

  void take_calibration(object record, const Run& run) {
    Effect effect = effect_of(record, run);
    const std::optional<double> least = as<double>(record["least"]);
    if (!effect.exact || !least) return;
    effect.cause = name(record["cost"]);
    effect.per = *least;
    effect.is_calibration = true;
    effect.is_narrow = as_whole(record["width"]) == 32;
    results_.effects.push_back(std::move(effect));
  }

  void take_program(object record, const Run& run) {
    ProgramNotes program{is_true(record["dynamic"]), {}};
    for_each(record["notes"], [&](Field note) { program.notes.push_back(name(note)); });
    if (program.dynamic || !program.notes.empty()) {
      results_.programs[{&run, name(record["benchmark"])}] = std::move(program);
    }
  }

  Results& results_;
  size_t file_;
  simdjson::dom::parser parser_;
  std::map<Name, Run*> runs_;
  std::set<Name> foreign_runs_;
};

RecordParser::RecordParser(Results& results, size_t file)
    : parser_(std::make_unique<Parser>(results, file)) {}
RecordParser::~RecordParser() = default;

bool RecordParser::take(std::string_view json) { return parser_->take(json); }

}  // namespace barecount::compare
