// PAPI: lines of "EVENT : COUNT", as papi_command_line prints them, and the JSON of its high-level API.
#include <simdjson.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/read/import/reading.h"
#include "host/system/terminal.h"
#include "kernel/core/base/text.h"

namespace barecount::import {
namespace {

using PapiJson = simdjson::dom::element;
using Names = std::set<std::string, std::less<>>;

// PAPI_TOT_INS, but not PAPI_VERSION.
bool is_preset(std::string_view name) {
  const std::string lower = lower_case(name);
  return lower.starts_with("papi_") && std::ranges::count(lower, '_') == 2 && lower.find(' ') == kNone;
}

// Whether EVENT : COUNT or EVENT = COUNT stands anywhere in the line.
bool holds_count(std::string_view line, const Names& added) {
  for (size_t mark = 0; (mark = line.find_first_of(":=")) != kNone; line.remove_prefix(mark + 1)) {
    const std::string_view before = trim(line.substr(0, mark)), after = trim(line.substr(mark + 1));
    const std::string_view name = before.substr(before.find_last_of(" ,;([") + 1);
    if ((is_preset(name) || added.contains(name)) && is_digits(after.substr(0, 1))) return true;
  }
  return false;
}

void find_papi_lines(const Lines& lines, ParsedFile& parsed) {
  constexpr std::string_view kAdded = "Successfully added:", kRefused = "Failed adding:";
  Block block{.tool = kPapi};
  Names added;
  std::optional<InputError> unclear;
  for (size_t index = 0; index < lines.size(); ++index) {
    const std::string text = without_cell_marks(lines[index]);
    const std::string_view line = trim(text);
    const size_t mark = line.find_last_of(":=");
    if (mark == kNone) continue;
    const std::string name{trim(line.substr(0, mark))},
        value{line.substr(std::min(line.find_first_not_of(",; ", mark + 1), line.size()))};
    if (line.starts_with(kAdded)) {
      added.emplace(trim(line.substr(kAdded.size())));
    } else if (line.starts_with(kRefused)) {
      block.readings.push_back({.line = index + 1,
                                .value = std::string{kNotSupported},
                                .event = std::string{trim(line.substr(kRefused.size()))}});
    } else if (is_preset(name) || added.contains(name)) {
      if (value.empty() || digits_follow(lines, index)) throw cut_row(lines, index, kPapi);
      if (is_digit(value[0]) || value[0] == '-')
        block.readings.push_back({.line = index + 1, .value = value, .event = name});
    } else if (holds_count(line, added)) {
      parsed.stray_lines.push_back(index + 1);
      if (!unclear)
        unclear = error_at(
            index + 1, excerpt(line) + " holds more than EVENT : COUNT: give each count a line of its own");
    }
  }
  const auto is_figure = [](const Reading& one) { return one.value != kNotSupported; };
  if (unclear) parsed.unclear = unclear;
  if (added.empty() && std::ranges::none_of(block.readings, is_figure)) return;
  if (unclear) throw InputError{*unclear};
  if (block.readings.empty())
    throw error_at(lines.size(), "no counts follow the events that PAPI added: was the output cut short?");
  parsed.blocks.push_back(std::move(block));
}

std::string text_of(PapiJson value) {
  return value.is_string() ? std::string{std::string_view{value}} : simdjson::minify(value);
}

// PAPI 6 has lists where PAPI 7 has objects whose keys count up. A tool may have sorted those as text.
std::map<uint64_t, PapiJson> numbered_members(PapiJson parent) {
  std::map<uint64_t, PapiJson> members;
  if (parent.is_array()) {
    for (const PapiJson member : simdjson::dom::array{parent}) members.emplace(members.size(), member);
    return members;
  }
  for (const auto field : simdjson::dom::object{parent}) {
    if (!members.emplace(parse_digits(field.key, 10).value_or(members.size()), field.value).second)
      throw simdjson::simdjson_error{simdjson::TAPE_ERROR};
  }
  return members;
}

class HighLevelOutput {
 public:
  HighLevelOutput(size_t line, ParsedFile& parsed) : line_(line), parsed_(parsed) {}

  void read(PapiJson root) {
    if (simdjson::dom::object definitions; !root["event_definitions"].get(definitions)) {
      for (const auto event : definitions) {
        if (std::string_view type; !event.value["type"].get(type) && type == "instant")
          left_out_.emplace(event.key);
      }
    }
    for (const auto& thread : numbered_members(root["threads"])) read_thread(thread.second);
  }

 private:
  // PAPI 7 gives each entry into a region an object with a `name`. PAPI 6 has one object under that name.
  void read_thread(PapiJson thread) {
    std::vector<std::pair<std::string, size_t*>>
        open;  // The entries around this one: id, and its name's depth.
    std::map<std::string, size_t> depths;
    for (const auto& [id, region] : numbered_members(thread["regions"])) {
      if (region["name"].error()) {
        for (const auto named : simdjson::dom::object{region})
          add_region(std::string{named.key}, named.value);
        continue;
      }
      const std::string name = text_of(region["name"]), parent = region["parent_region_id"].error()
                                                                     ? ""
                                                                     : text_of(region["parent_region_id"]);
      for (; !open.empty() && open.back().first != parent; open.pop_back()) --*open.back().second;
      open.emplace_back(std::to_string(id), &depths[name]);
      // The outermost entry into a recursive region holds the counts of the inner ones.
      if (++depths[name] == 1) add_region(name, region);
    }
  }

  void add_region(const std::string& name, simdjson::dom::object fields) {
    const std::string place = std::to_string(++entries_);
    for (const auto field : fields) {
      if (left_out_.contains(field.key)) continue;
      PapiJson value = field.value;  // With PAPI_hl_read, it also holds the readings on the way.
      if (value.is_object()) value = value[value["total"].error() ? "region_value" : "total"];
      const auto [entry, is_new] = blocks_.try_emplace(name, parsed_.blocks.size());
      if (is_new) parsed_.blocks.push_back({.tool = kPapi, .region = name});
      parsed_.blocks[entry->second].readings.push_back({.line = line_,
                                                        .place = place,
                                                        .value = text_of(value),
                                                        .unit = field.key.ends_with("-CLOCK") ? "ns" : "",
                                                        .event = std::string{field.key}});
    }
  }

  size_t line_, entries_ = 0;
  ParsedFile& parsed_;
  // `cycles` is the time-stamp counter. An `instant` event, which is a level such as a temperature, joins
  // these.
  Names left_out_{"name", "parent_region_id", "region_count", "cycles", "real_time_nsec"};
  std::map<std::string, size_t> blocks_;
};

}  // namespace

void find_papi(const Lines& lines, ParsedFile& parsed) {
  const auto has = [&](std::string_view key) {
    return std::ranges::any_of(lines, [&](const std::string& line) { return line.find(key) != kNone; });
  };
  const auto start =
      std::ranges::find_if(lines, [](const std::string& line) { return trim(line).starts_with('{'); });
  if (start == lines.end() || !has("\"threads\"") || !has("\"regions\""))
    return find_papi_lines(lines, parsed);
  const auto line = static_cast<size_t>(start - lines.begin()) + 1;
  const std::string text = joined(std::span{start, lines.end()}, "\n");
  try {
    simdjson::dom::parser parser;
    HighLevelOutput{line, parsed}.read(parser.parse(text.data(), text.rfind('}') + 1));
  } catch (const simdjson::simdjson_error&) {
    throw error_at(line, "this JSON of PAPI's is damaged or cut short, or holds more than one rank");
  }
}

}  // namespace barecount::import
