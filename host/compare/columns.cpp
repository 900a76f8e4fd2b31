// What a column is called, and which other column is its own baseline.
#include <fmt/core.h>

#include <algorithm>

#include "host/compare/join.h"
#include "host/system/files.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

std::string source_label(const LoadedMachine& machine) {
  constexpr auto kLabels =
      name_list("no OS", "VM", "no OS (model)", "VM (model)", "Linux", "Linux (model)", "import");
  if (!machine.tool.empty()) return std::string{machine.tool};
  return std::string{machine.source && !machine.is_expectation ? kLabels[static_cast<size_t>(*machine.source)]
                                                               : machine.source_name};
}

using Detail = std::function<std::string(const SourceColumn&)>;

// Adds the detail to the labels that it tells apart.
void tell_apart(std::vector<SourceColumn>& columns, const Detail& detail) {
  std::map<std::string, std::set<std::string>> details;
  for (const SourceColumn& column : columns) details[column.label].insert(detail(column));
  for (SourceColumn& column : columns) {
    if (details[column.label].size() > 1) column.label += detail(column);
  }
}

bool is_same_machine(const SourceColumn& left, const SourceColumn& right) {
  const LoadedMachine &one = *left.machine, &other = *right.machine;
  return one.family && one.label == other.label && left.core_type == right.core_type &&
         std::tie(one.vendor, one.family, one.model, one.stepping) ==
             std::tie(other.vendor, other.family, other.model, other.stepping) &&
         one.is_model() == other.is_model();
}

}  // namespace

void label_columns(Joined& joined) {
  std::vector<SourceColumn>& columns = joined.columns;
  std::set<std::string> sources, cpus;
  for (const SourceColumn& column : columns) {
    sources.insert(source_label(*column.machine));
    if (!column.machine->cpu.empty() && !column.machine->is_expectation) cpus.emplace(column.machine->cpu);
  }
  for (SourceColumn& column : columns) {
    const LoadedMachine& machine = *column.machine;
    const bool names_cpu = cpus.size() > 1 || joined.has_many_machines();
    const std::string name{machine.is_expectation   ? ""
                           : !machine.label.empty() ? machine.label
                           : names_cpu              ? trim(machine.cpu)
                                                    : ""};
    const std::string source = name.empty() || sources.size() > 1 ? source_label(machine) : "";
    column.label = barecount::joined({name + with(" ", core_word(column.core_type)), source}, ": ");
    column.label = trim(column.label);
  }
  const auto file_of = [&](const SourceColumn& column) {
    return joined.results.files[*std::ranges::min_element(
        column.files, {}, [&](size_t file) { return joined.results.files[file]; })];
  };
  tell_apart(columns, [&](auto& column) { return " in " + Path{file_of(column)}.filename().string(); });
  tell_apart(columns,
             [&](auto& column) { return with(" in ", Path{file_of(column)}.parent_path().string()); });
  std::map<std::string, size_t> uses, numbers;
  for (const SourceColumn& column : columns) ++uses[column.label];
  for (SourceColumn& column : columns) {
    if (uses[column.label] > 1) column.label += fmt::format(" #{}", ++numbers[column.label]);
  }
}

void find_own_baselines(std::vector<SourceColumn>& columns) {
  for (SourceColumn& column : columns) {
    if (column.machine->is_bare()) continue;
    const auto is_own = [&](const SourceColumn& other) {
      return other.machine->is_bare() && is_same_machine(column, other);
    };
    if (std::ranges::count_if(columns, is_own) == 1)
      column.own_baseline = static_cast<uint16_t>(std::ranges::find_if(columns, is_own) - columns.begin());
  }
}

}  // namespace barecount::compare
