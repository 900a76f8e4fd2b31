// What a column is called, and which other column is its own baseline.
#include <algorithm>

#include "host/compare/join/join.h"
#include "host/system/files.h"
#include "host/system/strings.h"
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

// Adds the detail to the labels that it tells apart.
void tell_apart(std::vector<SourceColumn>& columns, const auto& detail) {
  std::map<std::string, std::set<std::string>> details;
  for (const SourceColumn& column : columns) details[column.label].insert(detail(column));
  for (SourceColumn& column : columns) {
    if (details[column.label].size() > 1) column.label += detail(column);
  }
}

}  // namespace

bool is_same_machine(const LoadedMachine& one, const LoadedMachine& other) {
  return one.family && one.is_model() == other.is_model() &&
         std::tie(one.label, one.vendor, one.family, one.model, one.stepping) ==
             std::tie(other.label, other.vendor, other.family, other.model, other.stepping);
}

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
    column.label =
        barecount::joined({name + wrap_if_nonempty(" ", core_word(column.core_type)), source}, ": ");
    column.label = trim(column.label);
  }
  const auto file_of = [&](const SourceColumn& column) {
    return joined.results.files[*std::ranges::min_element(
        column.files, {}, [&](size_t file) { return joined.results.files[file]; })];
  };
  tell_apart(columns, [&](auto& column) { return " in " + Path{file_of(column)}.filename().string(); });
  tell_apart(columns, [&](auto& column) {
    return wrap_if_nonempty(" in ", Path{file_of(column)}.parent_path().string());
  });
  std::map<std::string, size_t> uses, numbers;
  for (const SourceColumn& column : columns) ++uses[column.label];
  for (SourceColumn& column : columns) {
    if (uses[column.label] > 1) column.label += as_string(" #", ++numbers[column.label]);
  }
}

void find_own_baselines(Joined& joined) {
  std::vector<SourceColumn>& columns = joined.columns;
  const auto choose = [&](SourceColumn& column, auto fits) {
    if (!column.own_baseline && std::ranges::count_if(columns, fits) == 1)
      column.own_baseline = static_cast<uint16_t>(std::ranges::find_if(columns, fits) - columns.begin());
  };
  const bool pairs_files =
      joined.options.shows_changes() && joined.options.expected.empty() && joined.results.files.size() > 1;
  for (SourceColumn& column : columns) {
    if (!joined.baseline_was_chosen && !column.machine->is_bare())
      choose(column, [&](auto& other) {
        return other.machine->is_bare() && other.core_type == column.core_type &&
               is_same_machine(*column.machine, *other.machine);
      });
    if (!joined.baseline_was_chosen || !pairs_files) continue;
    const auto is_alike = [&](const SourceColumn& other) {
      return other.files[0] == 0 && other.core_type == column.core_type && other.build == column.build &&
             source_label(*other.machine) == source_label(*column.machine);
    };
    choose(column, [&](auto& other) { return column.files[0] == 0 && &other == &column; });
    choose(column, [&](auto& other) { return is_alike(other) && other.machine == column.machine; });
    choose(column,
           [&](auto& other) { return is_alike(other) && other.machine->label == column.machine->label; });
    choose(column, is_alike);
  }
}

}  // namespace barecount::compare
