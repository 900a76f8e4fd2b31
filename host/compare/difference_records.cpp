// The records are put together as text: a tree for each would take longer than the whole comparison.
#include <fmt/format.h>

#include <algorithm>

#include "host/compare/changes.h"
#include "host/compare/text_report.h"
#include "host/compare/wording.h"

namespace barecount::compare {
namespace {

class JsonLine {
 public:
  // A key of nothing is an item of an array.
  void open(std::string_view key, char bracket) { begin(key) += bracket; }
  void close(char bracket) { text_ += bracket; }
  void add(std::string_view key, int64_t number) {
    const fmt::format_int digits{number};
    begin(key).append(digits.data(), digits.size());
  }
  void add_decimal(std::string_view key, double number) { begin(key) += fmt::format("{}", number); }
  void add_true(std::string_view key) { begin(key) += "true"; }

  void add(std::string_view key, std::string_view text) {
    if (text.empty() && !key.empty()) return;
    const auto is_plain = [](char letter) { return is_printable(letter) && letter != '"' && letter != '\\'; };
    begin(key) += '"';
    (std::ranges::all_of(text, is_plain) ? text_ += text : text_ += json_escaped(text)) += '"';
  }

  const std::string& text() const { return text_; }
  void clear() { text_.clear(); }

 private:
  std::string& begin(std::string_view key) {
    if (!text_.empty() && text_.back() != '{' && text_.back() != '[') text_ += ',';
    if (!key.empty()) (text_ += '"').append(key) += "\":";
    return text_;
  }

  std::string text_;
};

void add_split(JsonLine& json, const Split& split) {
  json.add("total", split.total);
  json.open("causes", '{');
  for (const Cause cause : kCauses) {
    if (split.causes[cause] != 0) json.add(name_of(cause), split.causes[cause]);
  }
  json.close('}');
  json.add("unexplained", split.unexplained);
}

void add_guess(JsonLine& json, const Guess& guess) {
  json.open("consistent_with", '{');
  if (guess.interrupts != 0)
    json.add(guess.or_faults ? "interrupts_or_faults" : "interrupts", guess.interrupts);
  if (guess.faults != 0) json.add("faults", guess.faults);
  if (guess.entry) json.add_true("entry");
  if (guess.syscalls) json.add_true("syscalls");
  json.close('}');
}

void add_side(JsonLine& json, std::string_view key, const CellSample& median, size_t samples,
              const LoadedResults& results) {
  const LoadedCount& count = *median.count;
  json.open(key, '{');
  json.add("run", *count.run->id);
  json.add("source", count.machine().source_name);
  json.add("file", results.files[count.run->file]);
  json.add("label", count.machine().label);
  json.add("hash", *count.hash);
  json.add("event", count.event.label);
  json.add("median", median.value);
  json.add("samples", static_cast<int64_t>(samples));
  json.close('}');
}

template <class Items, class NameOf = std::identity>
void add_names(JsonLine& json, std::string_view key, const Items& items, NameOf name = {}) {
  if (items.empty()) return;
  json.open(key, '[');
  for (const auto& item : items) json.add("", name(item));
  json.close(']');
}

void add_difference(JsonLine& json, const Difference& difference, std::vector<std::string_view> traps,
                    const Joined& joined) {
  const LoadedResults& results = joined.results;
  const LoadedCount& baseline = *difference.reference().count;
  json.open("", '{');
  json.add("type", "difference");
  json.add("benchmark", *baseline.benchmark);
  json.add("event", baseline.event.label);
  add_split(json, difference.median());
  if (const auto reference = static_cast<double>(difference.reference().value);
      joined.options.shows_changes() && reference != 0)
    json.add_decimal("percent", 100 * static_cast<double>(difference.median().total) / std::abs(reference));
  if (is_past_limit(difference, joined.options)) json.add_true("past_max_change");
  json.add("worst_unexplained", difference.worst().unexplained);
  if (difference.guess) add_guess(json, *difference.guess);
  if (difference.approximate) json.add_true("approximate");
  json.add("hash", *baseline.hash);
  add_names(json, "arguments", baseline.arguments);
  json.add("region", baseline.region.empty() ? kWholeProgram : *baseline.region);
  json.add("core_type", name_of(baseline.core.type));
  json.add("under", *baseline.conditions);
  if (baseline.expected) json.add("expected", *baseline.expected);
  add_side(json, "baseline", difference.reference(), difference.baseline.size(), results);
  add_side(json, "compared", difference.median().sample, difference.splits.size(), results);
  json.open("by_sample", '[');
  for (const Split& split : difference.splits) {
    json.open("", '{');
    add_split(json, split);
    json.close('}');
  }
  json.close(']');
  add_names(json, "missing_effects", difference.missing, [](Cause cause) { return name_of(cause); });
  if (difference.is_between_builds()) traps.emplace_back("different-builds");
  for (const TrapNote& trap : traps_in(difference, results)) {
    if (std::ranges::count(traps, trap.kind) == 0) traps.push_back(trap.kind);
  }
  add_names(json, "traps", traps);
  json.close('}');
}

}  // namespace

void write_records(const Joined& joined, const Write& write) {
  BufferedLines out{write};
  JsonLine json;
  std::map<std::pair<uint16_t, uint16_t>, std::vector<std::string_view>> shared_traps;  // By the two columns.
  for (const JoinedRow& row : joined.rows) {
    for (const Difference& difference : differences_in(row, joined)) {
      const uint16_t baseline = difference.reference().count->column, column = difference.count().column;
      const auto [traps, is_new] = shared_traps.try_emplace({baseline, column});
      if (is_new) {
        for (const TrapNote& trap : traps_between(joined.columns[baseline], joined.columns[column])) {
          traps->second.push_back(trap.kind);
        }
      }
      json.clear();
      add_difference(json, difference, traps->second, joined);
      out.add(json.text());
    }
  }
  out.flush();
}

}  // namespace barecount::compare
