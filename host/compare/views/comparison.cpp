// What leads every comparison, and the words that its sections share.
#include <algorithm>

#include "host/compare/views/views.h"
#include "host/system/terminal.h"

namespace barecount::compare {

// A source that is missing from a row must not pass for one that agrees, so its trouble leads.
void write_comparison(const Joined& joined, render::Document& document) {
  std::map<const LoadedRun*, bool> could_count;
  for (const LoadedCount& count : joined.results.counts)
    could_count[count.run] |= count.figures() || count.has_failed();
  std::set<std::string> sentences;
  for (const LoadedRun& run : joined.results.runs) {
    const std::string name = joined.results.files[run.file] + wrap_if_nonempty(" (", run.machine->label, ")");
    const bool is_idle = could_count.contains(&run)
                             ? !could_count[&run]
                             : !run.pmu_trouble.empty() && joined.options.expected.empty();
    if (is_idle || !run.pmu_trouble.empty())
      sentences.insert(as_string(name, " holds a run that ", is_idle ? "counted nothing" : "may lack counts",
                                 wrap_if_nonempty(": ", run.pmu_trouble)));
    if (!joined.options.has_gate() && !run.why_incomplete().empty())
      sentences.insert(as_string(name, ": ", run.why_incomplete()));
  }
  for (const std::string& sentence : sentences) document.add(render::Note{sentence, true});
  const Effects effects{joined};
  (joined.has_many_machines() ? write_many_machines : write_few_sources)({joined, effects, document});
}

std::string describe(const SourceColumn& column, const LoadedResults& results) {
  const LoadedMachine& machine = *column.machine;
  if (machine.is_expectation && !machine.effects_machine) return "your own count";
  std::set<std::string> files;
  for (const size_t file : column.files) files.insert(results.files[file]);
  const std::string cpu = joined(
      {std::string{column.label.starts_with(machine.cpu) ? "" : machine.cpu},
       wrap_if_nonempty("stepping ", machine.stepping), wrap_if_nonempty("microcode ", machine.microcode),
       machine.is_model() ? joined(machine.options, ",") : wrap_if_nonempty("under ", machine.hypervisor)},
      ", ");
  return (machine.is_expectation ? "your own count, with the effects in " : "") + shortened(files, 4) +
         wrap_if_nonempty(": ", cpu);
}

std::string shortened(const std::set<std::string>& items, ptrdiff_t most) {
  if (std::ssize(items) <= most) return joined(items, ", ");
  return as_string(joined({items.begin(), std::next(items.begin(), most - 1)}, ", "), " and ",
                   std::ssize(items) - most + 1, " more");
}

std::string value_text(JoinedCell cell) {
  if (cell.empty()) return "-";
  return has_samples(cell) ? grouped(median_of(samples_of(cell)).value) : std::string{cell[0]->status};
}

std::string spread_text(int64_t median, int64_t least, int64_t most) {
  return with_sign(clamped_difference(least, median)) + " to " + with_sign(clamped_difference(most, median));
}

}  // namespace barecount::compare
