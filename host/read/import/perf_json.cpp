// perf stat -j: one flat object for each reading.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "host/read/import/reading.h"
#include "host/read/import/spelling.h"
#include "kernel/core/base/text.h"

namespace barecount::import {
namespace {

constexpr size_t kMaxObjectBytes = 64 << 10;

// Gathers the innermost objects, wherever the lines break.
struct ObjectScanner {
  std::string text;
  size_t line = 0;
  bool quoted = false, escaped = false;

  // True when `letter` completes one.
  bool take(char letter, size_t line_number) {
    if (!quoted && letter == '{') {
      if (is_reading()) throw damaged();
      text.clear();
      line = line_number;
    }
    if (line == 0) return false;
    // A locale's decimal comma makes perf's output invalid JSON.
    if (!quoted && is_digit(letter) && text.ends_with(',') && is_digit(text.end()[-2])) text.back() = '.';
    if (text.size() < kMaxObjectBytes) text += letter;
    if (letter == '"' && !escaped) quoted = !quoted;
    escaped = letter == '\\' && !escaped;
    return !quoted && letter == '}';
  }

  bool is_reading() const {
    return text.find("\"counter-value\"") != kNone || text.find("\"pcnt-running\"") != kNone;
  }
  InputError damaged() const { return error_at(line, "this record of perf stat -j is damaged or cut short"); }
};

Reading parse_reading(const ObjectScanner& object) {
  const auto is_shallow = [](int depth, auto, auto&) { return depth <= 2; };
  const nlohmann::json json = nlohmann::json::parse(object.text, is_shallow, false);
  if (!json.is_object()) throw object.damaged();
  const auto text = [&](const char* name) -> std::string {
    const auto found = json.find(name);
    if (found == json.end() || found->is_null()) return "";
    return found->is_string() ? std::string{trim(found->get_ref<const std::string&>())} : found->dump();
  };
  Reading reading{.line = object.line,
                  .interval = text("interval") + text("timestamp"),
                  .value = text("counter-value"),
                  .unit = text("unit"),
                  .event = text("event"),
                  .cgroup = text("cgroup")};
  for (const char* place : {"cpu", "core", "cache", "cluster", "die", "socket", "node", "thread"}) {
    reading.place += text(place);
  }
  const std::optional<double> share = plain_decimal(text("pcnt-running"));
  if (reading.event.empty() || reading.value.empty() || !share) throw object.damaged();
  // Every value has six decimals here, which in the other layouts would mean milliseconds.
  if (reading.unit.empty() && reading.value.ends_with("000000") && read_spelling(reading.event).is_clock())
    reading.value.resize(std::min(reading.value.find_first_of(".,"), reading.value.size()));
  reading.running = *share;
  reading.scaled = *share < 100;
  reading.repeated = !text("variance").empty();
  return reading;
}

}  // namespace

void find_perf_json(const Lines& lines, ParsedFile& parsed) {
  std::vector<Block> blocks;
  ObjectScanner object;
  bool restarted = false;
  for (size_t index = 0; index < lines.size(); ++index) {
    restarted |= starts_perf_run(lines[index]);
    for (const char letter : lines[index]) {
      if (!object.take(letter, index + 1)) continue;
      if (object.is_reading()) add_unheaded(blocks, parse_reading(object), std::exchange(restarted, false));
      object = {};
    }
    // An open quote is a program's own output, unless a mail has wrapped a reading at a space.
    if (object.quoted && !object.is_reading()) object = {};
    object.take(' ', index + 1);
  }
  if (object.is_reading()) throw object.damaged();
  std::move(blocks.begin(), blocks.end(), std::back_inserter(parsed.blocks));
}

}  // namespace barecount::import
