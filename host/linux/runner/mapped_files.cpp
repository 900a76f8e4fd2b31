#include "host/linux/runner/mapped_files.h"

#include <filesystem>

#include "host/linux/system.h"
#include "kernel/core/base/checksums.h"

namespace barecount::under_linux {

std::vector<CodeMap::Mapping> MappedFiles::code_mappings(pid_t task, CodeMap& map) {
  const auto hexadecimal = [](std::string_view digits) { return parse_digits(digits, 16).value_or(0); };
  const std::string text = file_text(as_string("/proc/", task, "/maps"));
  std::vector<CodeMap::Mapping> mappings;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take_until(rest, "\n");
    const Range pages{hexadecimal(take_until(line, "-")), hexadecimal(next_word(line))};
    if (next_word(line).find('x') == std::string_view::npos) continue;
    const uint64_t offset = hexadecimal(next_word(line));
    const std::string_view identity = line;
    next_word(line);
    next_word(line);
    const std::string_view path = trim(line);
    if (path == kVdso) mappings.push_back({pages, pages.begin, map.number_of({kVdso})});
    if (!path.starts_with('/')) continue;
    const File& file = file_at(task, identity, path);
    if (const std::optional<uint64_t> bias = load_bias(as_bytes(file.bytes), offset, pages.begin))
      mappings.push_back(
          {pages, *bias,
           file.hash == map.file(0).hash ? uint16_t{0} : map.number_of({file.path, file.hash})});
  }
  return mappings;
}

// A static program runs from a copy that has no name.
const MappedFiles::File& MappedFiles::file_at(pid_t task, std::string_view identity, std::string_view path) {
  const auto [entry, is_new] = files_.try_emplace(std::string{identity});
  File& file = entry->second;
  if (!is_new) return file;
  const std::string executable = as_string("/proc/", task, "/exe");
  std::error_code unreadable;
  file.path = path;
  const std::string source =
      std::filesystem::read_symlink(executable, unreadable) == file.path ? executable : file.path;
  if (std::filesystem::is_regular_file(source, unreadable)) file.bytes = file_text(source);
  file.hash = sha256(as_bytes(file.bytes)).view();
  return file;
}

}  // namespace barecount::under_linux
