#include "host/import/invocations.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "kernel/core/base/text.h"

namespace barecount::import {
namespace {

// --summary repeats the sums of -I's intervals. Only a time or a scaled count may differ from its sum.
bool is_summary(const std::vector<Total>& sums, const std::vector<Total>& totals) {
  return std::equal(sums.begin(), sums.end(), totals.begin(), totals.end(), [](auto& sum, auto& total) {
    return sum.event == total.event && (sum.amount == total.amount || sum.scaled || !sum.unit.empty());
  });
}

}  // namespace

std::vector<Invocation> invocations_in(const std::vector<Block>& blocks) {
  const std::optional<char> file_mark = decimal_mark(blocks.data(), blocks.data() + blocks.size());
  std::vector<Invocation> all;
  bool after_intervals = false;
  for (const Block& block : blocks) {
    const std::optional<char> mark = decimal_mark(&block, &block + 1);
    Invocation next{block.tool, block.command, block.name, block.system_wide,
                    totals_of(block, mark ? mark : file_mark)};
    const bool has_intervals = !block.readings[0].interval.empty();
    if (after_intervals && !has_intervals && block.follows_at_once &&
        is_summary(all.back().totals, next.totals)) {
      all.pop_back();
    }
    all.push_back(std::move(next));
    after_intervals = has_intervals;
  }
  return all;
}

// The program's file name, or the whole command where that would not tell two commands apart.
void give_names(std::vector<Invocation>& all, const Path& source,
                const std::optional<std::string>& benchmark) {
  const auto program_of = [](std::string_view command) {
    return Path{take_until(command, " ")}.filename().string();
  };
  const auto arguments_of = [](const std::string& command) {
    return command.substr(std::min(command.find(' '), command.size()));
  };
  std::map<std::string, std::set<std::string>> arguments;
  std::set<std::string> subjects;
  for (const Invocation& each : all) {
    const std::string rest = arguments_of(each.command);
    arguments[program_of(each.command)].insert(rest);
    if (!(each.name + each.command).empty()) subjects.insert(each.name + program_of(each.command) + rest);
  }
  if (benchmark && subjects.size() > 1) {
    throw InputError{fmt::format("--benchmark names one program, but here are {} and {}: split the file",
                                 cited(*subjects.begin()), cited(*subjects.rbegin()))};
  }
  for (Invocation& each : all) {
    const std::string program = program_of(each.command);
    if (benchmark) each.name = *benchmark;
    if (each.name.empty())
      each.name = program + (arguments[program].size() > 1 ? arguments_of(each.command) : "");
    if (each.name.empty()) each.name = source == "-" ? "stdin" : source.stem().string();
  }
}

}  // namespace barecount::import
