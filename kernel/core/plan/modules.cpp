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

Result<EventFile> Modules::event_file() const {
  const Module* const module = find(kEventFileName);
  const Result<EventFile> file =
      module ? EventFile::open(module->bytes) : fail(kEventFileName, " is missing");
  return file.ok() ? file : fail("the image's ", file.reason(), ": write it again with barecount image");
}

Result<Program> Modules::find_program(std::string_view name, Width widest) const {
  auto path = Text<kMaxNameBytes + 16>::of(kProgramsFolder, name);
  const Module* const module = find(path);
  if (!module)
    return fail("the image has no file ", path,
                ", or it did not fit in memory: copy it there, or correct the plan");
  const Program program = TRY(parse_program(module->bytes));
  if (program.width <= widest) return program;
  print(path, ".i386");
  const Module* const narrow = find(path);
  return narrow ? parse_program(narrow->bytes) : program;
}

}  // namespace barecount
