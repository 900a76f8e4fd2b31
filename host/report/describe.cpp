#include "host/report/describe.h"

#include <fmt/core.h>

#include "host/system/terminal.h"

namespace barecount {
namespace {

std::string line(const std::string& label, const std::string& text) {
  return text.empty() ? "" : harmless(fmt::format("{:<8} {}", label + ':', text)) + '\n';
}

// The field in the place of {}, or nothing if the record lacks it.
std::string with(const Record& record, const char* field, const char* pattern) {
  return record.has(field) ? fmt::format(fmt::runtime(pattern), record.text(field)) : "";
}

// Nothing for a machine without Linux.
std::string describe_linux(const Record& machine) {
  const auto state = [&](const char* field, const std::string& name) {
    return machine.has(field) ? name + (machine.text(field) == "true" ? " on" : " off") : "";
  };
  return line(
      "Linux",
      joined({machine.text("release"), state("nmi_watchdog", "NMI watchdog"), state("smt", "SMT")}, ", "));
}

std::string explain_source(const std::string& source) {
  if (source == "model") return "model (an emulated PMU: these counts say nothing about silicon)";
  if (source == "linux-on-model")
    return "linux-on-model (Linux on an emulated PMU: these counts say nothing about silicon)";
  if (source == "vm") return "vm (counters as a hypervisor presents them)";
  return source;
}

}  // namespace

std::string describe_machine(const Record& machine) {
  const std::string identity =
      joined({machine.text("vendor"), with(machine, "family", "family {}"),
              with(machine, "model", "model {}"), with(machine, "stepping", "stepping {}")},
             " ");
  return line("CPU", joined({machine.text("cpu"), with(machine, "microarchitecture", "[{}]")}, " ")) +
         line("Details", joined({identity, with(machine, "microcode", "microcode {}"),
                                 with(machine, "hypervisor", "under {}"),
                                 with(machine, "firmware", "{} boot"), with(machine, "kernel", "{} kernel")},
                                ", ")) +
         describe_linux(machine) +
         line("Source",
              joined({explain_source(machine.text("source")), with(machine, "tool", "from {}")}, " "));
}

std::string describe_pmu(const Record& pmu) {
  const std::string core = joined({with(pmu, "core", "core {}"), with(pmu, "core_type", "({})")}, " ");
  std::string lines;
  if (pmu.has("reason")) {
    lines = line("PMU", joined({"nothing can be counted", core}, " on ") + ": " + pmu.text("reason"));
  } else if (!pmu.has("counters")) {
    lines = line("PMU", joined({core, pmu.text("driver")}, ", "));
  } else {
    const std::string proved = counted(std::ssize(pmu.texts("counters")), "counter") + " proved";
    const char* smis = pmu.has("smi_source") ? "SMIs counted" : "SMIs cannot be counted";
    lines = line("PMU", joined({core, pmu.text("driver"), proved, smis}, ", "));
  }
  for (const std::string& note : pmu.texts("notes")) lines += line("Note", note);
  return lines;
}

std::string describe_proof(const Record& proof) {
  if (proof.text("passed") != "false") return "";
  return line("Note", joined({proof.text("counter") + " failed its proof", proof.text("reason")}, ": "));
}

std::string describe_reference(const Record& reference) {
  const std::string region = reference.text("region");
  const int64_t reps = reference.number("rep_instructions").value_or(0);
  const std::string apart =
      reps == 0 ? ""
                : fmt::format(", counting once each of {} with {} in all", counted(reps, "rep instruction"),
                              counted(reference.number("rep_iterations").value_or(0), "iteration"));
  return "  " +
         harmless(fmt::format("{}{}: single-stepping found {}{}", reference.text("benchmark"),
                              region == "whole" ? "" : " [" + region + "]",
                              counted(reference.number("instructions").value_or(0), "instruction"), apart)) +
         '\n';
}

std::string describe_finding(const Record& finding) {
  return "- " + harmless(finding.text("text")) + "\n    " + harmless(finding.text("evidence")) + '\n';
}

std::string describe_program(const Record& program) {
  const std::string name = harmless(program.text("benchmark"));
  std::string lines;
  std::vector<std::string> calls;
  for (const Record& call : program.objects("unserved")) {
    calls.push_back(fmt::format(
        "{} ({})",
        joined({call.text("name"), with(call, "number", "#{}"), with(call, "path", "of '{}'")}, " "),
        counted(call.number("calls").value_or(1), "call")));
  }
  if (!calls.empty()) lines += fmt::format("  {} got ENOSYS from {}\n", name, harmless(joined(calls, ", ")));
  for (const std::string& note : program.texts("notes"))
    lines += fmt::format("  {}: {}\n", name, harmless(note));
  if (const std::string output = program.text("output"); !output.empty()) {
    const int64_t written = program.number("output_bytes").value_or(std::ssize(output));
    lines += fmt::format("  {} wrote {}{}:\n{}", name, counted(written, "byte"),
                         written > std::ssize(output) ? ", which start" : "", quoted_lines(output, "  | "));
  }
  return lines;
}

}  // namespace barecount
