// The command line: parses it, calls one function of host/commands/, and turns errors into exit statuses.
#include <CLI/CLI.hpp>

#include "host/commands/commands.h"
#include "host/errors.h"
#include "host/system/signals.h"
#include "host/system/terminal.h"
#include "host/version.h"
#include "kernel/core/plan/plan.h"

namespace barecount {
namespace {

using Words = std::vector<std::string>;
using Setter = std::function<void(const std::string&)>;

constexpr unsigned kMaxBaud = 4'000'000;

CLI::Option* add_value(CLI::App& command, const char* flags, const char* value, const char* help,
                       const Setter& set) {
  return command.add_option_function<std::string>(flags, set, help)->type_name(value);
}

// One value each time that the flag is given, so that it does not swallow the selection.
CLI::Option* add_values(CLI::App& command, const char* flags, const char* value, const char* help,
                        Words& values) {
  return command.add_option(flags, values, help)->allow_extra_args(false)->type_name(value);
}

unsigned whole_number(const std::string& flag, const std::string& text, unsigned most) {
  return value_or_refuse(parse_count(flag, text, most));
}

// The place of `text` among `names`, in any letter case.
size_t choice(const std::string& what, const std::string& text, const Words& names) {
  for (size_t index = 0; index < names.size(); ++index) {
    if (equal_ignoring_case(text, names[index])) return index;
  }
  throw InputError{what + " takes " + joined(names, " | ") + ", not '" + text + "'"};
}

CLI::Option* add_snippet(CLI::App& command, Selection& selection) {
  const auto snippet = [&selection]() -> Snippet& {
    return selection.snippet ? *selection.snippet : selection.snippet.emplace();
  };
  CLI::Option* code = add_value(command, "--asm", "CODE", "Measure these instructions, in Intel syntax",
                                [=](auto& text) { snippet().code = text; });
  add_value(command, "--asm-init", "CODE", "Runs before them, and is not counted", [=](auto& text) {
    snippet().init = text;
  })->needs(code);
  add_value(command, "--unroll", "N", "Copies of the code (1000)", [=](auto& text) {
    snippet().unroll = whole_number("--unroll", text, kMaxUnroll);
  })->needs(code);
  add_value(command, "--loop", "N", "Turns of a loop around the copies, counted in R15 (none)",
            [=](auto& text) { snippet().loops = text == "0" ? 0 : whole_number("--loop", text, kMaxLoops); })
      ->needs(code);
  return code;
}

// Returns the options that an image has already settled.
std::vector<CLI::Option*> add_selection(CLI::App& command, Selection& selection) {
  add_value(command, "--timeout", "SECONDS", "Stop a sample that takes longer, and go on", [&](auto& text) {
    selection.timeout_seconds = whole_number("--timeout", text, kMaxTimeoutSeconds);
  });
  command.footer("Words after -- are arguments for the programs that you name.");
  return {
      command
          .add_option("selection", selection.items,
                      "Suites, benchmarks, static ELF files, plan files (quick)")
          ->type_name(""),
      add_values(command, "-e,--events", "EVENT,...", "Events to count; see `barecount list events`",
                 selection.events),
      add_value(command, "-r,--samples", "N", "Samples of each event (3)",
                [&](auto& text) { selection.samples = whole_number("-r", text, kMaxSamples); }),
      add_value(command, "--core", "boot|p|e|all|N", "Cores to measure on (boot)",
                [&](auto& text) { selection.core = value_or_refuse(parse_core_choice(text), "--core: "); }),
      add_values(command, "--with", "NAME=VALUE,...",
                 "A condition; several values sweep it. See `list conditions`", selection.conditions),
      add_values(command, "--param", "NAME=VALUE", "A size in a bundled benchmark", selection.parameters),
      command.add_flag("--reference", selection.reference,
                       "Single-step the program for its expected instructions"),
      add_snippet(command, selection)};
}

void add_machine(CLI::App& command, MachineOptions& machine) {
  add_value(command, "--cpu", "NAME|FILE", "Model this CPU, or a dump from `cpuid -1 -r` (ideal)",
            [&](auto& text) { machine.cpu = text; });
  add_value(command, "--accel", "auto|kvm|model", "Where the counters come from (auto)", [&](auto& text) {
    machine.accelerator = static_cast<Accelerator>(choice("--accel", text, {"auto", "kvm", "model"}));
  });
  add_value(
      command, "--firmware", "bios|uefi|uefi32", "Boot a disk with GRUB from this firmware", [&](auto& text) {
        machine.firmware = static_cast<FirmwareKind>(choice("--firmware", text, {"bios", "uefi", "uefi32"}));
      });
  add_value(command, "--qemu", "PATH", "The QEMU to use", [&](auto& text) { machine.qemu = text; });
  add_values(command, "--qemu-arg", "ARG", "One more argument for QEMU", machine.qemu_arguments);
}

void add_report(CLI::App& command, ReportOptions& report) {
  add_value(command, "-o,--output", "FILE", "Write the records as JSON Lines; - is standard output",
            [&](auto& text) { report.output = text; });
  command.add_flag("--check", report.check,
                   "Exit with 1 unless each count that has an expected value is exact");
}

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App& run = *app.add_subcommand("run", "Boot in QEMU, run benchmarks, and print their counts");
  const std::vector<CLI::Option*> selection = add_selection(run, options.selection);
  CLI::Option* image = add_value(run, "--image", "FILE", "Boot this image, with the plan that it holds",
                                 [&](auto& text) { options.image = text; });
  for (CLI::Option* option : selection) image->excludes(option);
  add_machine(run, options.machine);
  run.add_flag("--print-command", options.print_command, "Print QEMU's command line, and boot nothing");
  add_report(run, options.report);
  return &run;
}

CLI::App* add_linux(CLI::App& app, LinuxOptions& options) {
  CLI::App& linux =
      *app.add_subcommand("linux", "Count the same programs under Linux, with what disturbed them");
  add_selection(linux, options.selection);
  // They need the image. They are parsed only so that the command can say so.
  for (const char* flag : {"--with", "--reference"}) linux.get_option(flag)->group("");
  add_value(linux, "--model", "NAME|FILE", "Boot Debian's Linux on the model of this CPU",
            [&](auto& text) { options.model = text; });
  add_report(linux, options.report);
  return &linux;
}

CLI::App* add_compare(CLI::App& app, CompareOptions& options) {
  CLI::App& compare = *app.add_subcommand("compare", "Put results side by side, and explain the differences");
  compare.add_option("file", options.files, "Results, serial logs or other tools' output")
      ->type_name("")
      ->required();
  add_value(compare, "--baseline", "FILE", "The reference (the barest source)",
            [&](auto& text) { options.baseline = text; });
  add_value(compare, "--html", "FILE", "Write a page with plots", [&](auto& text) { options.html = text; });
  add_value(compare, "-o,--output", "FILE", "Write the differences as JSON Lines; - is standard output",
            [&](auto& text) { options.output = text; });
  return &compare;
}

// Removes and returns the words after the first -- that is not a value.
Words take_program_arguments(Words& words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word != "--" || (word != words.begin() && word[-1] == "--qemu-arg")) continue;
    Words arguments{word + 1, words.end()};
    words.erase(word, words.end());
    return arguments;
  }
  return {};
}

int dispatch(Words words) {
  CLI::App app{"Exact performance counts from an x86 with no operating system.", "barecount"};
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", std::string{"barecount "} + kVersion, "Print the version and exit");
  app.get_formatter()->column_width(34);
  RunOptions options;
  std::string image_output, topic;
  Words sources, cpus, exported;
  std::string export_folder;
  ReadOptions reading;
  CompareOptions comparison;
  LinuxOptions under_linux;

  const CLI::App* run = add_run(app, options);
  CLI::App* image = app.add_subcommand("image", "Write a bootable disk image");
  add_selection(*image, options.selection);
  image->add_option("-o,--output", image_output, "The image file")->type_name("FILE")->required();
  CLI::App* read = app.add_subcommand(
      "read", "Print the results on a stick, or in photos, logs, JSON Lines, other tools' output or CSV");
  read->add_option("source", sources, "Files, folders, disks or a serial port; - is standard input")
      ->type_name("")
      ->required();
  add_value(*read, "--benchmark", "NAME", "The program that another tool measured", [&](auto& text) {
    if (trim(text).empty()) throw InputError{"--benchmark takes a name"};
    reading.benchmark = text;
  });
  add_value(*read, "--baud", "N", "The speed of a serial port (115200)",
            [&](auto& text) { reading.baud = whole_number("--baud", text, kMaxBaud); });
  add_report(*read, options.report);
  const CLI::App* linux = add_linux(app, under_linux);
  const CLI::App* compare = add_compare(app, comparison);
  CLI::App* exporter = app.add_subcommand("export", "Write bundled benchmarks as ELF files, for other tools");
  exporter->add_option("benchmark", exported, "See `barecount list benchmarks`")->type_name("")->required();
  exporter->add_option("-o,--output", export_folder, "The folder")->type_name("FOLDER")->required();
  CLI::App* list = app.add_subcommand("list", "List benchmarks, suites, conditions, cpus or events");
  list->add_option("topic", topic, "benchmarks, suites, conditions, cpus or events")
      ->type_name("")
      ->required();
  add_values(*list, "--cpu", "NAME|FILE", "Show this CPU's events; twice to compare", cpus);

  const Words arguments = options.selection.arguments = under_linux.selection.arguments =
      take_program_arguments(words);
  try {
    app.parse(Words{words.rbegin(), words.rend()});
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + ' ';
    throw InputError{std::string{error.what()} + "; see `barecount " + command + "--help`"};
  }

  if (!arguments.empty() && !image->parsed() && !linux->parsed() && (!run->parsed() || options.image)) {
    throw InputError{"the arguments after -- need a program to run or to put in an image"};
  }
  if (run->parsed()) return run_command(options);
  if (image->parsed()) return image_command(options.selection, image_output);
  if (read->parsed()) return read_command({sources.begin(), sources.end()}, reading, options.report);
  if (linux->parsed()) return linux_command(under_linux);
  if (compare->parsed()) return compare_command(comparison);
  if (exporter->parsed()) return export_command(exported, export_folder);
  const Words topics{"benchmarks", "suites", "conditions", "cpus", "events"};
  if (list->parsed()) return list_command(topics[choice("list", topic, topics)], cpus);
  throw InputError{
      "name a command: run, image, read, linux, compare, export or list; see `barecount --help`"};
}

}  // namespace
}  // namespace barecount

int main(int argc, char** argv) {
  using namespace barecount;
  catch_signals();
  try {
    return dispatch({argv + 1, argv + argc});
  } catch (const Interrupted& interruption) {
    if (interruption.signal == SIGXFSZ) tell("a file would pass the size limit: raise `ulimit -f`");
    die_of(interruption.signal);
  } catch (const InputError& error) {
    tell(error.what());
    return 2;
  } catch (const std::filesystem::filesystem_error& error) {
    tell(joined({error.path1(), error.code().message()}, ": "));
    return 1;
  } catch (const std::exception& error) {
    tell(error.what());
    return 1;
  }
}
