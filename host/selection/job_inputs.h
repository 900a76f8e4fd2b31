// Gathers what each job's program is given, in files that an image can carry.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "host/selection/named_files.h"
#include "kernel/core/plan/settings.h"

namespace barecount {

// As the user names them.
struct InputOptions {
  std::optional<std::string> standard_input = {};
  std::vector<std::string> files = {}, environment = {};
  bool for_linux_world = false;  // A dynamic program then inherits our environment, and Linux loads it.

  bool empty() const { return !standard_input && files.empty() && environment.empty(); }
};

struct JobInputs {
  Path standard_input = {};         // Empty for none.
  std::vector<Path> archives = {};  // Those of the named files, and then that of the libraries.
  std::string environment = {};     // Quoted as in a plan.
  // What those two kinds of archive hold.
  std::shared_ptr<const std::vector<GivenFile>> named = {}, libraries = {};

  bool is_dynamic = false;

  bool operator==(const JobInputs&) const = default;
};

// Jobs that name the same files share an archive. Everything throws InputError.
class InputCollector {
 public:
  // Archives and copies go into `folder`. `read` gets every file that is used.
  InputCollector(InputOptions options, std::function<Path()> folder, std::vector<Path>& read,
                 std::vector<std::string>& notes);

  // `arguments` are quoted as in a plan. The options come on top of the plan's lines, whose paths start at
  // `plan_folder`.
  JobInputs inputs_for(const Path& program, std::string_view arguments, const Settings& planned,
                       const Path& plan_folder);

 private:
  using Environment = std::vector<std::string>;
  struct Archive {
    Path path;
    std::shared_ptr<const std::vector<GivenFile>> files;
  };

  struct Libraries {
    bool is_dynamic = false;
    std::vector<GivenFile> files;
  };

  Path copy_of_standard_input(const std::string& name, const Path& source);
  const Archive& archive_of(const std::vector<GivenFile>& named, bool is_for_loader);
  const Libraries& libraries_for(const Path& program, const JobInputs& inputs,
                                 const Environment& environment);

  InputOptions options_;
  std::function<Path()> folder_;
  std::vector<Path>& read_;
  std::vector<std::string>& notes_;
  std::map<Path, Path> standard_inputs_;  // The copy of each, by its real path.
  std::map<std::pair<std::vector<GivenFile>, bool>, Archive> archives_;
  std::map<std::tuple<Path, std::vector<Path>, Environment>, Libraries> libraries_;
};

// The files in an archive. They point into `bytes`. An InputError if it is damaged.
std::vector<InputFile> files_in_archive(const Path& archive, std::string_view bytes);

// In Linux's world on this machine, a program looks for the named files by itself. An InputError if it would
// come to other ones.
void check_found_under_linux(const JobInputs& inputs);

}  // namespace barecount
