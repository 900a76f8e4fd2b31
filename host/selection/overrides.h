// --with and --param, laid over what a plan says.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/selection/catalog.h"
#include "kernel/core/plan/settings.h"

namespace barecount {

// Every function throws InputError.
class Overrides {
 public:
  Overrides(const std::vector<std::string>& conditions, const std::vector<std::string>& parameters);

  // The text of a job's `with` and `param` lines. The second holds only what this job uses.
  std::string conditions_for(const Settings& planned) const;
  std::string parameters_for(const Settings& planned, const std::string& label, const ProgramFacts& program);

  void check_all_used() const;

 private:
  std::string conditions_, parameters_;
  std::set<std::string> offered_;
};

}  // namespace barecount
