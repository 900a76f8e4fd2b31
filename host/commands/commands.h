// One function for each subcommand. Each returns the exit status, or throws an error from host/errors.h.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/qemu/machine.h"
#include "host/report/report.h"
#include "host/selection/selection.h"
#include "host/stick/source.h"

namespace barecount {

struct RunOptions {
  Selection selection;
  std::optional<Path> image;
  MachineOptions machine;
  bool print_command = false;
  ReportOptions report;
};

struct LinuxOptions {
  Selection selection;
  std::optional<std::string> model;
  ReportOptions report;
};

struct CompareOptions {
  std::vector<Path> files;
  std::optional<Path> baseline, html, output;
};

int run_command(const RunOptions& options);
int image_command(const Selection& selection, const Path& output);
int read_command(const std::vector<Path>& sources, const ReadOptions& reading, ReportOptions options);
int linux_command(const LinuxOptions& options);
int compare_command(const CompareOptions& options);
int export_command(const std::vector<std::string>& benchmarks, const Path& folder);
int list_command(const std::string& topic, const std::vector<std::string>& cpus);

// An InputError if writing `output` would destroy one of `inputs`.
void refuse_to_overwrite(const Path& output, const std::vector<Path>& inputs, std::string_view flag = "-o");
// The same for a file of text, which must not replace an image with saved results either.
void check_output(const std::optional<Path>& output, const std::vector<Path>& inputs,
                  std::string_view flag = "-o");

}  // namespace barecount
