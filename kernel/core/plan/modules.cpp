#include "kernel/core/plan/modules.h"

#include "kernel/core/plan/plan.h"

namespace barecount {

// FAT keeps no letter case in short names.
const Module* Modules::find(std::string_view path) const {
  for (const Module& module : modules_) {
    if (equal_ignoring_case(module.path, path)) return &module;
  }
  return nullptr;
}

Result<std::string_view> Modules::plan() const {
  const Module* const module = find("plan.txt");
  if (!module) return fail("the image has no plan.txt: write it again with barecount image");
  return as_text(module->bytes);
}

Result<Bytes> Modules::find_in_programs(std::string_view name) const {
  const auto path = Text<kMaxNameBytes + 16>::of(kProgramsFolder, name);
  if (const Module* const module = find(path)) return module->bytes;
  return fail("the image has no file ", path,
              ", or it did not fit in memory: copy it there, or correct the plan");
}

Result<Program> Modules::find_program(std::string_view name, Width widest) const {
  const Program program = TRY(parse_program(TRY(find_in_programs(name))));
  if (program.width <= widest) return program;
  const Result<Bytes> narrow = find_in_programs(Text<kMaxNameBytes + 8>::of(name, ".i386"));
  return narrow.ok() ? parse_program(narrow.value()) : program;
}

}  // namespace barecount
