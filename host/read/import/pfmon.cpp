// pfmon --with-header: comments that name each event and its rings, then rows of [CPU] COUNT EVENT.
#include <map>

#include "host/read/import/reading.h"
#include "kernel/core/base/text.h"

namespace barecount::import {
namespace {

struct PfmonHeader {
  size_t line = 0;
  std::map<std::string, Rings, std::less<>> events{};
  bool has_sets = false;
};

// "PMD0: NAME = user+kernel", or before version 3.0 "PMD0: NAME, user level(s)".
void take_pfmon_comment(std::string_view comment, PfmonHeader& header, Block& block) {
  const std::string_view key = trim(take_until(comment, ":"));
  if (key == "command line") block.command = trim(comment);
  if (key == "monitoring mode") block.system_wide = trim(comment) == "system wide";
  header.has_sets |= key == "information for set1";
  if (!key.starts_with("PMD") || !is_digits(key.substr(3))) return;
  comment = trim(comment);
  const std::string name{take_until(comment, " ,")};
  const bool user = comment.find("user") != kNone, kernel = comment.find("kernel") != kNone;
  header.events[name] = user && kernel ? Rings::Both : user ? Rings::User : Rings::Kernel;
}

}  // namespace

void find_pfmon(const Lines& lines, ParsedFile& parsed) {
  PfmonHeader header;
  const auto end_run = [&] {
    if (header.line != 0 && parsed.blocks.back().readings.empty())
      throw error_at(header.line, "no counts follow this header of pfmon's: was it wrapped or cut short?");
  };
  for (size_t index = 0; index < lines.size(); ++index) {
    const std::string text = without_cell_marks(lines[index]);
    const std::string_view line = trim(text);
    if (line.starts_with("# pfmon version")) {
      end_run();
      if (header.line == 0) parsed.stray_lines.clear();  // Its rows look like perf's.
      header = {index + 1};
      parsed.blocks.push_back({.tool = kPfmon});
    }
    if (header.line == 0 || line.empty()) continue;
    if (line.starts_with('#')) {
      take_pfmon_comment(line.substr(1), header, parsed.blocks.back());
      continue;
    }
    const std::vector<std::string_view> words = split_words(line);
    const size_t at = is_single_place(words[0]) ? 1 : 0;
    if (at == words.size() || !looks_like_number(words[at])) continue;
    if (at + 1 == words.size()) throw cut_row(lines, index, kPfmon);
    const auto event = header.events.find(words[at + 1]);
    if (event == header.events.end()) {
      parsed.stray_lines.push_back(index + 1);
      continue;
    }
    // With --follow-all, the process comes last.
    parsed.blocks.back().readings.push_back(
        {.line = index + 1,
         .place = std::string{at == 1 ? words[0] : words.back()},
         .value = std::string{words[at]},
         .event = event->first,
         .rings = event->second,
         .caveat = header.has_sets ? "took turns with other events, and pfmon scaled it up" : ""});
  }
  end_run();
}

}  // namespace barecount::import
