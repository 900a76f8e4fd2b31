#include "host/records/stored_record.h"

#include <simdjson.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "host/system/strings.h"
#include "kernel/core/results/record_writer.h"

namespace barecount {

std::string json_escaped(std::string_view bytes) {
  const std::string quoted =
      nlohmann::json(bytes).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

std::vector<std::string> condition_words(const Conditions& conditions,
                                         std::span<const OtherCondition> others) {
  std::vector<std::string> words;
  for (const ConditionKind& kind : condition_kinds()) {
    if (conditions != Conditions{} && conditions.has(kind.condition))
      words.push_back(as_string(kind.name, '=', conditions.spelling(kind.condition)));
  }
  for (const OtherCondition& other : others) words.push_back(as_string(other.name, '=', other.value));
  return words;
}

std::string serial_json(const AnyRecord& record) {
  StringSink sink;
  put_serial_json(sink, record);
  return sink.text;
}

static std::string json_of_serial(std::string_view serial_json, std::string_view run) {
  std::string json, bytes;  // A letter of UTF-8 takes several escapes, so they are gathered.
  for (std::string_view rest = serial_json; !rest.empty();) {
    const auto byte =
        rest.starts_with("\\u00") && rest.size() > 6 ? parse_digits(rest.substr(4, 2), 16) : std::nullopt;
    const std::string_view piece = rest.substr(0, byte ? 6 : rest[0] == '\\' ? 2 : rest.find('\\'));
    if (byte) bytes += static_cast<char>(*byte);
    if (!byte && !bytes.empty()) json += json_escaped(std::exchange(bytes, {}));
    if (!byte) std::ranges::replace_copy(piece, std::back_inserter(json), '~', ' ');
    rest.remove_prefix(piece.size());
  }
  const size_t after_type = json.starts_with("{\"type\"") ? json.find_first_of(",}") : json.rfind('}');
  if (!run.empty()) json.insert(std::min(after_type, json.size()), ",\"run\":\"" + json_escaped(run) + '"');
  return json;
}

std::string json_line(const AnyRecord& record, std::string_view run) {
  return json_of_serial(serial_json(record), run);
}

std::optional<StoredRecord> StoredRecord::parse_serial(std::string_view serial_json, std::string_view run) {
  const std::optional<StoredRecord> record = parse(json_of_serial(serial_json, run));
  return record && record->run == run ? record : std::nullopt;
}

StoredRecord StoredRecord::of(const AnyRecord& record, std::string_view run) {
  StoredRecord stored;
  stored.memory = std::make_shared<std::pmr::monotonic_buffer_resource>();
  stored.type = std::visit([]<class Record>(const Record&) { return Record::kType; }, record);
  stored.run = {copy_into(*stored.memory, run).data(), run.size()};
  stored.has_huge_number = move_into(*stored.memory, stored.typed.emplace(record));
  return stored;
}

std::string StoredRecord::json() const {
  if (text.empty()) return json_line(*typed, run);
  std::string compact(text.size() + simdjson::SIMDJSON_PADDING, ' '), ascii;
  size_t size = 0;
  if (simdjson::minify(text.data(), text.size(), compact.data(), size)) return std::string{text};
  const auto is_ascii = [](char byte) { return static_cast<uint8_t>(byte) < 0x7F; };
  for (std::string_view rest{compact.data(), size}; !rest.empty();) {
    const auto start = std::ranges::find_if_not(rest, is_ascii),
               end = std::find_if(start, rest.end(), is_ascii);
    ascii.append(rest.begin(), start).append(start == end ? "" : json_escaped({start, end}));
    rest = {end, rest.end()};
  }
  return ascii;
}

std::string_view StoredRecord::spelling(std::string_view field, std::string_view known) const {
  const auto found = std::ranges::find(unknown_values, field, &UnknownValue::field);
  return found == unknown_values.end() ? known : found->text;
}

}  // namespace barecount
