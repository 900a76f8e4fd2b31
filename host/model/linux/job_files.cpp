#include "host/model/linux/job_files.h"

#include <sys/stat.h>

#include <set>

#include "host/system/heap_pages.h"
#include "host/system/strings.h"
#include "kernel/core/plan/archive.h"
#include "kernel/core/world/file_tree.h"

namespace barecount::model {
namespace {

// Linux mounts its own /dev and /proc over ours.
void put_entries_of(Sink& sink, const FileNode& folder, const std::string& path) {
  using enum FileNode::Kind;
  for (const FileNode* node = folder.entry_after(""); node; node = folder.entry_after(node->name)) {
    const std::string its_path = as_string(path, '/', node->name);
    if (!node->origin && !node->is_folder()) continue;
    const uint32_t type = node->kind == Folder ? S_IFDIR : node->kind == Link ? S_IFLNK : S_IFREG;
    put_archived_file(sink, its_path, as_text(node->given), type | node->permissions,
                      static_cast<uint32_t>(node->modified.seconds));
    if (node->is_folder()) put_entries_of(sink, *node, its_path);
  }
}

}  // namespace

std::string archive_job_files(const std::vector<Job>& jobs, const Path& folder, const Path& folder_in_guest) {
  std::map<Path, std::string> contents;
  std::vector<InputFile> files;
  std::set<std::string> programs;
  for (const Job& job : jobs) {
    for (const Path& archive : job.inputs.archives) {
      if (contents.contains(archive)) continue;
      std::ranges::copy(files_in_archive(archive, contents[archive] = read_file(archive, 2 * kMaxInputBytes)),
                        std::back_inserter(files));
    }
    if (job.inputs.is_dynamic) programs.insert(real_path(job.file));
  }
  // A loader finds $ORIGIN by the program's real path.
  for (const std::string& path : programs) {
    const Bytes bytes = as_bytes(contents.try_emplace(path, read_file(path, kMaxProgramBytes)).first->second);
    files.push_back({.is_named = false, .path = path, .bytes = bytes});
  }
  // Linux executes a program and its loader only with that permission.
  for (InputFile& file : files) {
    if (!file.is_named && file.kind == InputFile::Kind::File) file.permissions = 0755;
  }
  HeapPages pages;
  FileTree tree{pages};
  value_or_refuse(tree.fill({.files = files}));
  StringSink archive;
  put_entries_of(archive, *tree.first_working_folder().parent, "");
  for (const Path& program : files_in(folder / "programs")) {
    if (const std::string path = real_path(program); programs.contains(path))
      put_archived_file(archive, (folder_in_guest / "programs" / program.filename()).native(), path,
                        S_IFLNK | 0777);
  }
  put_archive_trailer(archive);
  return std::move(archive.text);
}

}  // namespace barecount::model
