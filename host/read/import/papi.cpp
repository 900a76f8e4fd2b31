// PAPI: lines of "EVENT : COUNT", as papi_command_line prints them, and the JSON of its high-level API.
#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "host/read/import/reading.h"
#include "host/system/terminal.h"
#include "kernel/core/base/text.h"

namespace barecount::import {
namespace {

using PapiJson = nlohmann::ordered_json;

// PAPI_TOT_INS, but not PAPI_VERSION.
bool is_preset(std::string_view name) {
  const std::string lower = lower_case(name);
  return lower.starts_with("papi_") && std::ranges::count(lower, '_') == 2 && lower.find(' ') == kNone;
}

void find_papi_lines(const Lines& lines, ParsedFile& parsed) {
  constexpr std::string_view kAdded = "Successfully added:", kRefused = "Failed adding:";
  Block block{.tool = kPapi};
  std::set<std::string, std::less<>> added;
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
    }
  }
  if (std::ranges::any_of(block.readings, [](const Reading& one) { return one.value != kNotSupported; }) ||
      !added.empty())
    parsed.blocks.push_back(std::move(block));
  if (!parsed.blocks.empty() && parsed.blocks.back().readings.empty())
    throw error_at(lines.size(), "no counts follow the events that PAPI added: was the output cut short?");
}

class HighLevelOutput {
 public:
  HighLevelOutput(const PapiJson& root, size_t line, ParsedFile& parsed)
      : root_(root), line_(line), parsed_(parsed) {}

  // PAPI 7 gives each entry into a region an object with a `name`. PAPI 6 has one object under that name.
  void read() {
    for (const PapiJson& thread : root_.at("threads")) {
      for (const PapiJson& region : thread.at("regions")) {
        if (region.contains("name")) {
          add_region(region.at("name"), region);
        } else {
          for (const auto& named : region.items()) add_region(named.key(), named.value());
        }
      }
    }
  }

 private:
  // `cycles` is the time-stamp counter, and an `instant` event is a level, such as a temperature.
  bool is_count(const std::string& key) const {
    if (find_choice(name_list("name", "parent_region_id", "region_count", "cycles", "real_time_nsec"), key))
      return false;
    const auto definitions = root_.find("event_definitions");
    return definitions == root_.end() || !definitions->contains(key) ||
           definitions->at(key).value("type", "") != "instant";
  }

  void add_region(const std::string& name, const PapiJson& fields) {
    const std::string place = std::to_string(++entries_);
    for (const auto& field : fields.items()) {
      if (!is_count(field.key())) continue;
      const PapiJson& whole = field.value();  // With PAPI_hl_read, it also holds the readings on the way.
      const PapiJson& value =
          whole.is_object() ? whole.at(whole.contains("total") ? "total" : "region_value") : whole;
      const auto [entry, is_new] = blocks_.try_emplace(name, parsed_.blocks.size());
      if (is_new) parsed_.blocks.push_back({.tool = kPapi, .region = name});
      parsed_.blocks[entry->second].readings.push_back(
          {.line = line_,
           .place = place,
           .value = value.is_string() ? value.get<std::string>() : value.dump(),
           .unit = field.key().ends_with("-CLOCK") ? "ns" : "",
           .event = field.key()});
    }
  }

  const PapiJson& root_;
  size_t line_, entries_ = 0;
  ParsedFile& parsed_;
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
  const auto is_shallow = [](int depth, auto, auto&) { return depth <= 8; };
  try {
    HighLevelOutput{PapiJson::parse(text.substr(0, text.rfind('}') + 1), is_shallow), line, parsed}.read();
  } catch (const PapiJson::exception&) {
    throw error_at(line, "this JSON of PAPI's is damaged or cut short, or holds more than one rank");
  }
}

}  // namespace barecount::import
