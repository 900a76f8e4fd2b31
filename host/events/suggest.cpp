#include "host/events/suggest.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_set>
#include <vector>

#include "host/events/native.h"
#include "host/system/strings.h"
#include "kernel/core/events/term.h"

namespace barecount {
namespace {

constexpr size_t kSuggestions = 3, kUmasksShown = 8;

char folded(char letter) {
  if (letter == '_') return '-';
  return letter == '.' ? ':' : to_lower(letter);
}

// Any distance past `limit` may stand for a greater one.
size_t edit_distance(std::string_view from, std::string_view to, size_t limit) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t at = 0; at < to.size(); ++at) {
      const size_t replaced = diagonal + (folded(letter) == folded(to[at]) ? 0 : 1);
      diagonal = row[at + 1];
      row[at + 1] = std::min({replaced, row[at] + 1, diagonal + 1});
    }
    if (std::ranges::min(row) > limit) break;
  }
  return row.back();
}

std::vector<std::string> closest(std::string_view name, const std::set<std::string>& candidates) {
  std::set<std::pair<size_t, std::string>> ranked;
  const size_t limit = std::max<size_t>(1, name.size() / 3);
  for (const std::string& candidate : candidates) {
    const bool starts_alike =
        name.size() >= 3 && std::ranges::equal(name, candidate.substr(0, name.size()), {}, folded, folded);
    const bool is_long_alike =
        name.size() <= candidate.size() + limit && candidate.size() <= name.size() + limit;
    const size_t distance = std::min(is_long_alike ? edit_distance(name, candidate, limit) : SIZE_MAX,
                                     starts_alike ? limit : SIZE_MAX);
    if (distance <= limit) ranked.emplace(distance, candidate);
  }
  std::vector<std::string> best;
  for (const auto& [distance, candidate] : ranked) {
    if (best.size() < kSuggestions && distance <= ranked.begin()->first + 1) best.push_back(candidate);
  }
  return best;
}

std::optional<std::string> as_difference(std::string_view name) {
  for (size_t at = name.find_first_of("-+"); at != std::string_view::npos;
       at = name.find_first_of("-+", at + 1)) {
    const std::string_view plus = name.substr(0, at), minus = name.substr(at + 1);
    if (find_portable(plus) && find_portable(minus)) return fmt::format("'{} {} {}'", plus, name[at], minus);
  }
  return std::nullopt;
}

}  // namespace

std::string unknown_event_message(std::string_view name, const EventData& data) {
  const std::string unknown = as_string("unknown event ", Quoted{name});
  if (const auto difference = as_difference(name))
    return fmt::format("{}: did you mean {}?", unknown, *difference);
  if (name.starts_with("0x") && parse_number(name))
    return fmt::format("{}: write a raw code as r{}", unknown, name.substr(2));

  const std::string_view event_name = name.substr(0, name.find_first_of(":."));
  std::set<std::string> candidates, umasks;
  for (const PortableName& portable : portable_names()) {
    candidates.emplace(portable.name);
    for (const std::string_view alias : portable.aliases) {
      if (!alias.empty()) candidates.emplace(alias);
    }
  }
  std::vector<std::string> best = closest(event_name, candidates);
  static const NativeEvents all_events = native_events(native_tables());
  for (const auto& [native, event] : all_events) {
    if (equal_ignoring_case(native, event_name)) umasks.insert(event.umasks.begin(), event.umasks.end());
    if (event_name == name || event.is_bare_on_some_cpu) candidates.insert(native);
    for (const std::string& umask : event.umasks) candidates.insert(fmt::format("{}:{}", native, umask));
  }
  std::unordered_set<const char*> seen;  // Tables share their names' bytes.
  for (const EventTable& table : data.tables()) {
    for (size_t index = 0; index < table.size(); ++index) {
      std::string_view listed = table[index].name;
      if (!seen.insert(listed.data()).second) continue;
      std::string with_colon{listed};
      std::ranges::replace(with_colon, '.', ':');
      if (candidates.contains(with_colon)) continue;
      candidates.emplace(listed);
      if (equal_ignoring_case(take_until(listed, "."), event_name) && !listed.empty()) umasks.emplace(listed);
    }
  }
  if (best.empty() || !umasks.empty()) best = closest(name, candidates);
  if (!umasks.empty() && (best.empty() || event_name == name)) {
    std::vector<std::string> shown{umasks.begin(), umasks.end()};
    shown.resize(std::min(shown.size(), kUmasksShown));
    return fmt::format("{}: {} takes a unit mask, such as {}", unknown, event_name, fmt::join(shown, ", "));
  }
  if (best.empty())
    return unknown +
           ": `barecount list events --all` shows the names, --event-data adds newer ones, and rNNN gives a "
           "raw code";
  return fmt::format("{}: did you mean {}?", unknown, fmt::join(best, " or "));
}

}  // namespace barecount
