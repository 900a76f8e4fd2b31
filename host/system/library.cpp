#include "host/system/library.h"

#include "host/errors.h"

namespace barecount {

Path library_folder() {
  const Path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const Path beside = folder / "lib/barecount";
  return is_directory(beside) ? beside : folder.parent_path() / "lib/barecount";
}

Path library_file(const Path& name) {
  Path path = library_folder() / name;
  if (!is_regular_file(path))
    throw RunError{path.string() + " is missing: run make, or install barecount again"};
  return path;
}

ElfReader KernelFile::elf() const {
  const Result<ElfReader> reader = ElfReader::open(as_bytes(bytes));
  // The linker writes the section table last.
  if (!reader.ok() || !reader.value().symbol(0)) throw RunError{path.string() + " is damaged: run make"};
  return reader.value();
}

}  // namespace barecount
