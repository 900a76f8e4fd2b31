#include "host/compare/programs.h"

#include <algorithm>

#include "host/system/files.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

// The number in "app (2)" is only its place in one plan. That run then has an "app" too.
void find_plain_names(LoadedResults& results) {
  std::set<std::pair<const LoadedRun*, Name>> names;
  for (LoadedCount& count : results.counts) {
    count.plain_name = count.benchmark;
    const std::string_view label = *count.benchmark;
    const size_t bracket = label.rfind(" (");
    if (count.hash.empty() || !label.ends_with(')') || bracket == std::string_view::npos ||
        !parse_digits(label.substr(bracket + 2, label.size() - bracket - 3), 10))
      continue;
    if (names.empty()) {
      for (const LoadedCount& each : results.counts) names.insert({each.run, each.benchmark});
    }
    const Name plain = results.names(label.substr(0, bracket));
    if (names.contains({count.run, plain})) count.plain_name = plain;
  }
}

// A snippet's size is its copies, whether --unroll was swept or not. A count with no figures does not give
// them, but another of its build or of its place in the sweep may.
class SnippetSizes {
 public:
  explicit SnippetSizes(const LoadedResults& results) {
    for (const LoadedCount& count : results.counts) {
      if (!count.copies) continue;
      by_hash_[count.hash] = *count.copies;
      by_place_[{count.plain_name, count.parameter}] = *count.copies;
    }
  }

  std::string parameter_of(const LoadedCount& count) const {
    const std::optional<int64_t> copies = copies_of(count);
    if (!copies) return *count.parameter;
    const std::string_view swept = *count.parameter;
    return as_string(trim_end(swept.substr(0, swept.rfind("unroll=")), ", "), '*', *copies);
  }

 private:
  std::optional<int64_t> copies_of(const LoadedCount& count) const {
    if (const auto found = by_hash_.find(count.hash); found != by_hash_.end()) return found->second;
    const auto found = by_place_.find({count.plain_name, count.parameter});
    return found == by_place_.end() ? std::nullopt : std::optional{found->second};
  }

  std::unordered_map<Name, int64_t> by_hash_;
  std::map<std::pair<Name, Name>, int64_t> by_place_;
};

// The hash gives way to the name. A parameter changes only the hash, and must still keep counts apart. Where
// nothing but their numbers tells two programs of a run apart, they join in their order.
void name_programs(LoadedResults& results) {
  const SnippetSizes sizes{results};
  std::map<std::pair<const LoadedRun*, Name>, std::vector<Name>> labels;
  for (LoadedCount& count : results.counts) {
    if (count.hash.empty()) continue;
    const std::string_view work = std::string_view{*count.program}.substr(count.hash->size());
    count.program = results.names(as_string(*count.plain_name, '\n', sizes.parameter_of(count), '\n', work));
    std::vector<Name>& alike = labels[{count.run, count.program}];
    const auto place = std::ranges::find(alike, count.benchmark) - alike.begin();
    if (place == std::ssize(alike)) alike.push_back(count.benchmark);
    if (place != 0) count.program = results.names(as_string(*count.program, '\n', place));
  }
}

// The first release did not record arguments. Such a count takes those of its program in the other runs, if
// the name or else the hash leaves one choice.
void assume_arguments(LoadedResults& results, bool by_name) {
  if (std::ranges::all_of(results.counts, &Texts::empty, &LoadedCount::arguments)) return;
  const auto build_of = [&](const LoadedCount& count) {
    return by_name && !count.hash.empty() ? count.benchmark : count.hash;
  };
  std::map<std::pair<Name, Name>, Name> programs;  // By hash and name; empty where there are several.
  for (const LoadedCount& count : results.counts) {
    if (count.run->is_first_release) continue;
    for (const Name name : {count.benchmark, Name{}}) {
      Name& program = programs.try_emplace({build_of(count), name}, count.program).first->second;
      if (program != count.program) program = {};
    }
  }
  for (LoadedCount& count : results.counts) {
    if (!count.run->is_first_release) continue;
    auto found = programs.find({build_of(count), count.benchmark});
    if (found == programs.end()) found = programs.find({build_of(count), {}});
    if (found != programs.end() && !found->second.empty()) count.program = found->second;
  }
}

// A program that crashes never names its regions.
void refuse_each_region(LoadedResults& results) {
  const auto is_refused_whole = [](const LoadedCount& count) {
    return count.region.empty() && !count.hash.empty() &&
           (*count.status == name_of(RefusalKind::Failed) ||
            *count.status == name_of(RefusalKind::Unsupported));
  };
  std::unordered_map<Name, std::vector<Name>> regions;
  for (const LoadedCount& count : results.counts) {
    if (is_refused_whole(count)) regions.try_emplace(count.program);
  }
  bool has_regions = false;
  for (const LoadedCount& count : results.counts) {
    const auto found = regions.find(count.program);
    if (found == regions.end() || count.samples.empty() ||
        std::ranges::count(found->second, count.region) != 0)
      continue;
    found->second.push_back(count.region);
    has_regions |= !count.region.empty();
  }
  if (!has_regions) return;
  for (LoadedCount& count : std::exchange(results.counts, {})) {
    if (!is_refused_whole(count) || regions[count.program].empty()) {
      results.counts.push_back(count);
      continue;
    }
    for (const Name region : regions[count.program]) results.counts.emplace_back(count).region = region;
  }
}

}  // namespace

void settle_programs(LoadedResults& results, bool by_name) {
  find_plain_names(results);
  if (by_name) name_programs(results);
  assume_arguments(results, by_name);
  refuse_each_region(results);
}

// perf prints a command's words with no quotes.
std::string invocation_of(const LoadedCount& count) {
  std::string words = *count.plain_name;
  for (const std::string_view argument : count.arguments) (words += ' ') += argument;
  return words;
}

std::string invocation_in_command(const LoadedCount& import, const LoadedResults& results) {
  const auto notes = results.programs.find({import.run, import.benchmark});
  if (notes == results.programs.end()) return "";
  const std::string name = import.benchmark->substr(0, import.benchmark->find(' '));
  for (std::string_view rest = *notes->second.command; !rest.empty();) {
    if (Path{take_until(rest, " ")}.filename() == name) return name + with(" ", rest);
  }
  return "";
}

ProgramIndex::ProgramIndex(const LoadedResults& results)
    : results_(results),
      has_imports_(std::ranges::any_of(results.counts, &Name::empty, &LoadedCount::hash)) {}

void ProgramIndex::learn(std::span<LoadedCount* const> counts) {
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_map<Name, Name> names{&arena}, programs{&arena};
  std::unordered_map<std::string, NamedProgram> invocations;
  for (const LoadedCount* count : counts) {
    if (count->program.empty()) continue;
    // The first release did not record arguments, so its numbers may stand for them.
    const Name name = count->run->is_first_release ? count->benchmark : count->plain_name;
    if (names.try_emplace(count->program, name).first->second != name)
      shared_programs_.insert(count->program);
    if (!has_imports_) continue;
    Name& program = programs.try_emplace(count->benchmark, count->program).first->second;
    if (program != count->program) program = {};
    if (count->run->is_first_release || count->serves_study) continue;
    const std::string invocation = invocation_of(*count);
    if (first_invocations_.try_emplace(name, invocation).first->second != invocation)
      swept_names_.insert(name);
    NamedProgram& invoked =
        invocations.try_emplace(invocation, NamedProgram{count->benchmark, count->program}).first->second;
    if (invoked.program != count->program) invoked.program = {};
  }
  by_invocation_.merge(invocations);
  for (const auto& [name, program] : programs) {
    if (!by_name_.try_emplace(name, NamedProgram{name, program}).second) continue;
    const auto [entry, is_new] = by_lower_case_.try_emplace(lower_case(*name), NamedProgram{name, program});
    if (!is_new) entry->second.program = {};
  }
}

NamedProgram ProgramIndex::program_of(const LoadedCount& count) const {
  if (!count.hash.empty()) return {count.benchmark, count.program};
  const auto named = by_name_.find(count.benchmark);
  if (named == by_name_.end() || swept_names_.contains(count.benchmark)) {
    const std::string invocation = invocation_in_command(count, results_);
    if (const auto found = by_invocation_.find(invocation); found != by_invocation_.end())
      return found->second;
    if (named != by_name_.end() && !invocation.empty()) return {count.benchmark, {}};
  }
  if (named != by_name_.end()) return named->second;
  const auto folded = by_lower_case_.find(lower_case(*count.benchmark));
  return folded != by_lower_case_.end() ? folded->second : NamedProgram{count.benchmark, {}};
}

}  // namespace barecount::compare
