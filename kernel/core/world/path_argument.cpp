// Looks up the paths that a program passes, and notes those that may lead somewhere under Linux.
#include "kernel/core/base/checksums.h"
#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

// The command brings a loader's settings where they exist, and every copy of each library.
bool was_looked_for_by_the_command(const ProcessState& process, std::string_view path,
                                   std::string_view name) {
  if (path == "/etc/ld.so.preload" || path == "/etc/ld.so.cache" || path.starts_with("/etc/ld-musl-"))
    return true;
  return is_library_name(name) && std::ranges::any_of(process.given_files, [&](const InputFile& file) {
           return file.name() == name && is_elf(file.bytes);
         });
}

// A static glibc asks this as it starts, right after the size of its stack, in case it will load a library.
bool is_question_of_start_up(const ProcessState& process, std::string_view path) {
  return path == "/proc/self/exe" && (follows(process, "prlimit64") || follows(process, "ugetrlimit"));
}

void note_missing(ProcessState& process, const PathArgument& argument) {
  auto& missing = process.transcript->missing;
  const std::string_view path = argument.text, name = path.substr(path.rfind('/') + 1);
  // The command also brings each folder that the loader may search, so this one is missing under Linux too.
  // Newer versions of glibc end its name with a slash.
  if (const LibraryProbe probe = std::exchange(process.last_probe, {});
      probe.folder_crc == extend_crc32(0, trim_end(path, "/"))) {
    if (probe.was_listed) missing.pop_back();
    return;
  }
  const size_t listed = missing.texts().size();
  if (!argument.place.folder->is_complete && !is_question_of_start_up(process, path) &&
      !was_looked_for_by_the_command(process, path, name)) {
    const bool is_plain = path.starts_with('/') || argument.start == &process.files.first_working_folder();
    is_plain ? missing.add(path) : missing.add(FolderPath{*argument.start}, path);
  }
  if (is_library_name(name) && name.size() < path.size()) {
    process.last_probe = {extend_crc32(0, path.substr(0, path.size() - name.size() - 1)),
                          missing.texts().size() > listed};
  }
}

}  // namespace

PathArgument::PathArgument(ProcessState& process, uint64_t folder, uint64_t address, uint64_t flags) {
  const OpenFile* const opened = process.descriptors[folder];
  const bool is_working_folder = static_cast<uint32_t>(folder) == linux_abi::kAtWorkingFolder;
  FileNode* const first = opened ? opened->node : process.working_folder;
  start = first;
  const bool may_be_empty = (flags & linux_abi::kAtEmptyPath) != 0;
  if (const int64_t error = may_be_empty && address == 0 ? 0 : fetch_path(process.memory, address, text)) {
    place.error = static_cast<int>(error);
  } else if (text.empty() && !may_be_empty) {
    place.error = -ENOENT;
  } else if (!opened && !is_working_folder && !text.view().starts_with('/')) {
    place.error = -EBADF;
  } else if (text.empty()) {
    place.node = first;
  } else {
    place = process.files.find(*first, text, !(flags & linux_abi::kAtNoFollow));
  }
}

int PathArgument::require_node(ProcessState& process) const {
  const int error = place.error_or_missing();
  if (error == -ENOENT && place.folder && process.transcript) note_missing(process, *this);
  return error;
}

}  // namespace barecount
