// Which counts are of one program.
#pragma once

#include <unordered_map>

#include "host/compare/results.h"

namespace barecount::compare {

// Gives each count its `plain_name`, and the `program` on which it joins. A refusal of a whole program
// becomes one for each region that another run counted.
void settle_programs(LoadedResults& results, bool by_name);

// "app 3", for a count of `app -- 3`.
std::string invocation_of(const LoadedCount& count);
// The same for an import of `taskset 1 ./app 3`. Empty unless the tool printed a command with that program.
std::string invocation_in_command(const LoadedCount& import, const LoadedResults& results);

struct NamedProgram {
  Name name, program;  // No program if none or several have the name.
};

// An import has no hash. It belongs to the one program of its name and, in a sweep, of its arguments.
class ProgramIndex {
 public:
  explicit ProgramIndex(const LoadedResults& results);

  // One machine's counts in one file. The first that has a name keeps it.
  void learn(std::span<LoadedCount* const> counts);
  NamedProgram program_of(const LoadedCount& count) const;
  // One program under two names may differ in what its records do not show, such as argv[0].
  bool has_several_names(Name program) const { return shared_programs_.contains(program); }

 private:
  const LoadedResults& results_;
  bool has_imports_;
  std::set<Name> shared_programs_, swept_names_;
  std::unordered_map<Name, std::string> first_invocations_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<Name, NamedProgram> by_name_{&arena_};
  std::unordered_map<std::string, NamedProgram> by_lower_case_, by_invocation_;
};

}  // namespace barecount::compare
