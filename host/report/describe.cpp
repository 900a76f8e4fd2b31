#include <fmt/core.h>

#include "host/read/import/tools.h"
#include "host/report/table.h"
#include "host/system/process.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"
#include "kernel/core/results/summary.h"

namespace barecount {
namespace {

std::string line(const std::string& label, std::string_view text) {
  constexpr size_t kMargin = 9;
  std::string lines;
  while (!text.empty()) {
    lines += fmt::format("{:<{}}{}\n", lines.empty() ? label + ':' : "", kMargin,
                         harmless(take_wrapped(text, kTerminalColumns - kMargin)));
  }
  return lines;
}

std::string switch_state(const std::string& name, std::optional<bool> is_on) {
  return is_on ? name + (*is_on ? " on" : " off") : "";
}

std::string_view explain(std::optional<Source> source) {
  return source == Source::Model ? " (an emulated PMU: these counts say nothing about silicon)"
         : source == Source::LinuxOnModel
             ? " (Linux on an emulated PMU: these counts say nothing about silicon)"
         : source == Source::VmOnModel
             ? " (a guest on an emulated PMU: these counts say nothing about silicon)"
         : source == Source::Vm ? " (counters as a hypervisor presents them)"
                                : "";
}

std::string list_of_paths(Texts paths) {
  constexpr size_t kMostShown = 24;
  std::vector<std::string> shown;
  for (const std::string_view path : paths.first(std::min(paths.size(), kMostShown)))
    shown.push_back(shell_quoted({std::string{path}}));
  if (paths.size() > kMostShown)
    shown.push_back(as_string("and ", paths.size() - kMostShown, " more that -o records"));
  return joined(shown, ", ");
}

}  // namespace

std::string describe(const MachineRecord& machine, std::string_view source) {
  const std::string identity = joined({with("", machine.vendor), with("family ", machine.family),
                                       with("model ", machine.model), with("stepping ", machine.stepping)},
                                      " ");
  return line("Label", with("", machine.label)) +
         line("CPU", joined({with("", machine.cpu), with("[", machine.microarchitecture, "]")}, " ")) +
         line("Details",
              joined({identity, with("microcode ", machine.microcode), with("under ", machine.hypervisor),
                      with("", machine.firmware, " boot"), with("", machine.kernel, " kernel")},
                     ", ")) +
         line("Options", joined(machine.options, ", ")) +
         line("Linux",
              joined({with("", machine.release), switch_state("NMI watchdog", machine.nmi_watchdog),
                      switch_state("SMT", machine.smt), switch_state("SpecLockMap", machine.speclockmap)},
                     ", ")) +
         line("Source",
              as_string(source, explain(machine.source), with(" from ", machine.tool),
                        import::is_simulator(machine.tool) ? " (simulated: no counter was read)" : ""));
}

std::string describe(const PmuRecord& pmu) {
  const std::string core =
      joined({with("core ", pmu.core.number), with("(", name_of(pmu.core.type), ")")}, " ");
  std::string text = joined({core, with("", pmu.driver)}, ", ");
  if (!pmu.reason.empty()) {
    text = as_string("nothing can be counted", with(" on ", core), ": ", pmu.reason);
  } else if (pmu.counters) {
    text = joined({text, counted(std::ssize(*pmu.counters), "counter") + " proved",
                   pmu.smi_source.empty() ? "SMIs cannot be counted" : "SMIs counted"},
                  ", ");
  }
  std::string lines = line("PMU", text) + line("Guest", describe_host(pmu));
  for (const std::string_view note : pmu.notes) lines += line("Note", note);
  return lines;
}

std::string describe(const ProofRecord& proof) {
  return proof.passed ? ""
                      : line("Note", as_string(proof.counter, " failed its proof", with(": ", proof.reason)));
}

std::string describe(const ReferenceRecord& reference) {
  std::string text = as_string(reference.benchmark.label,
                               reference.region == kWholeProgram ? "" : with(" [", reference.region, "]"),
                               ": single-stepping found ", counted(reference.instructions, "instruction"));
  if (reference.rep_instructions != 0) {
    text += fmt::format(", counting once each of {} with {} in all",
                        counted(reference.rep_instructions, "rep instruction"),
                        counted(reference.rep_iterations, "iteration"));
  }
  return "  " + harmless(text) + '\n';
}

std::string describe(const FindingRecord& finding) {
  return "- " + harmless(finding.text) + "\n    " + harmless(finding.evidence) + '\n';
}

std::string describe(const ProgramRecord& program) {
  const std::string name = harmless(program.benchmark.label);
  std::string lines;
  std::vector<std::string> calls;
  for (const UnservedCallFields& call : program.unserved) {
    calls.push_back(joined({with("", call.name), with("#", call.number),
                            call.path.empty() ? "" : "of " + shell_quoted({std::string{call.path}}),
                            with("(", counted(static_cast<int64_t>(call.calls), "call"), ")")},
                           " "));
  }
  if (!calls.empty()) lines += fmt::format("  {} got ENOSYS from {}\n", name, harmless(joined(calls, ", ")));
  if (!program.missing_files.empty())
    lines += fmt::format("  {} did not find {}: --file gives it a file\n", name,
                         list_of_paths(program.missing_files));
  for (const std::string_view note : program.notes) lines += fmt::format("  {}: {}\n", name, harmless(note));
  if (const std::string_view output = program.output; !output.empty()) {
    const auto written = static_cast<int64_t>(program.output_bytes.value_or(output.size()));
    if (output.find('\0') != std::string_view::npos)
      return lines + fmt::format("  {} wrote {} of binary data\n", name, counted(written, "byte"));
    lines += fmt::format("  {} wrote {}{}:\n{}", name, counted(written, "byte"),
                         written > std::ssize(output) ? ", which start" : "", quoted_lines(output, "  | "));
  }
  return lines;
}

}  // namespace barecount
