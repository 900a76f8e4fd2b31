#include "host/stage/staged_folder.h"

#include <fcntl.h>

#include "host/read/slots.h"
#include "host/system/terminal.h"
#include "kernel/machine/platform/boot_parameters.h"

namespace barecount {
namespace {

// FAT rewrites a file in its own clusters, unless it is truncated first.
class FileInPlace {
 public:
  explicit FileInPlace(const Path& path)
      : path_(path), file_(open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)) {
    if (!file_.is_open()) throw file_error("write", path_);
  }

  // These two go on from where the last one ended, and wait for the disk.
  void write(std::string_view bytes) const {
    write_all(file_.number(), bytes, path_.native());
    wait_for_disk();
  }

  void write_zeros(uint64_t size) const {
    const std::string zeros(std::min<uint64_t>(size, 1 << 20), '\0');
    for (uint64_t done = 0; done < size; done += zeros.size())
      write_all(file_.number(), std::string_view{zeros}.substr(0, size - done), path_.native());
    wait_for_disk();
  }

 private:
  void wait_for_disk() const {
    if (fsync(file_.number()) != 0) throw file_error("write", path_);
  }

  Path path_;
  Descriptor file_;
};

// The first sector goes by itself, so that no power cut leaves a slot's header in front of erased records.
void erase_file(const Path& path) {
  if (is_regular_file(symlink_status(path))) {
    const uint64_t size = file_size(path), first = std::min<uint64_t>(size, kSectorBytes);
    const FileInPlace file{path};
    file.write_zeros(first);
    file.write_zeros(size - first);
  }
  remove(path);
}

}  // namespace

void flush_to_disk(const Path& path) {
  if (!is_regular_file(path) && !is_directory(path)) return;
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (file.is_open() && fsync(file.number()) != 0 && errno != EINVAL) throw file_error("write", path);
}

StagedFolder::StagedFolder(const Path& esp)
    : path_(esp / kStagedFolder), slot_(path_ / slot_path(1).view()) {}

bool StagedFolder::has_uefi_files() const {
  return std::ranges::any_of(kUefiFiles, [&](const char* name) { return exists(path_ / name); });
}

// Each file first gets all its clusters. After a power cut, the user's bytes could otherwise lie in clusters
// that belong to no file, where nothing would erase them.
void StagedFolder::fill(const FolderContents& files, uint64_t slot_bytes) const {
  create_directory(slot_.parent_path());
  FileInPlace{slot_}.write(blank_slot(slot_path(1), slot_bytes));
  for (const auto& [name, bytes] : files) FileInPlace{path_ / name}.write_zeros(bytes.size());
  for (const Path& folder : {slot_.parent_path(), path_, path_.parent_path()}) flush_to_disk(folder);
  for (const auto& [name, bytes] : files) FileInPlace{path_ / name}.write(bytes);
}

// The slot goes last, so that after a power cut `collect` can still read the results.
void StagedFolder::erase() const {
  for (const char* name : kUefiFiles) erase_file(path_ / name);
  flush_to_disk(path_);
  erase_file(slot_);
  for (const Path& own : {slot_.parent_path(), path_}) {
    if (exists(own) && is_empty(own)) remove(own);
  }
  flush_to_disk(path_.parent_path());
  if (exists(path_)) tell(path_.string() + " holds files that are not barecount's, and stays");
}

}  // namespace barecount
