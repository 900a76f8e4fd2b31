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

  bool operator==(const JobInputs&) const = default;
};

// Jobs that name the same files share an archive. Everything throws InputError.
class InputCollector {
 public:
  // Archives go into `folder`. `read` gets every file that is used.
  InputCollector(InputOptions options, std::function<Path()> folder, std::vector<Path>& read);

  // The options come on top of the plan's lines, whose paths start at `plan_folder`.
  JobInputs inputs_for(const Path& program, const Settings& planned, const Path& plan_folder);

 private:
  using Environment = std::vector<std::string>;
  struct Archive {
    Path path;
    std::shared_ptr<const std::vector<GivenFile>> files;
  };

  const Archive& archive_of(const std::vector<GivenFile>& named, bool is_for_loader);
  const std::vector<GivenFile>& libraries_for(const Path& program, const JobInputs& inputs,
                                              const Environment& environment);

  InputOptions options_;
  std::function<Path()> folder_;
  std::vector<Path>& read_;
  std::map<std::pair<std::vector<GivenFile>, bool>, Archive> archives_;
  std::map<std::tuple<Path, std::vector<Path>, Environment>, std::vector<GivenFile>> libraries_;
};

}  // namespace barecount
