#include "host/system/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstring>

#include "host/errors.h"
#include "host/system/signals.h"

namespace barecount {
namespace {

bool is_open_as(const Path& path, int descriptor) {
  struct stat named {
  }, opened{};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

// False if another process holds a lock on it. QEMU takes the same kind on the image that it boots.
bool try_lock(const Descriptor& file) {
  struct flock whole {};
  whole.l_type = F_WRLCK;
  return fcntl(file.number(), F_OFD_SETLK, &whole) == 0 || (errno != EAGAIN && errno != EACCES);
}

// rename() fails in a folder that we cannot write, and on a bind-mounted file, as in a container.
bool can_rename_over(const Path& file) {
  struct statx info {};
  return access(file.parent_path().c_str(), W_OK) == 0 && statx(AT_FDCWD, file.c_str(), 0, 0, &info) == 0 &&
         (info.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0;
}

}  // namespace

OutputFile::OutputFile(const Path& path, std::string_view flag, mode_t new_mode) : name_(path) {
  // To open our own output again would lose its position, and the shell's >>.
  std::error_code missing;
  is_standard_output_ = path == "-" || path == "/dev/stdout" ||
                        (is_open_as(path, STDOUT_FILENO) && !is_character_file(path, missing));
  if (is_standard_output_ || is_open_as(path, STDERR_FILENO)) {
    file_ = Descriptor{fcntl(is_standard_output_ ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
    return;
  }
  open_locked(flag, new_mode);

  struct stat old {};
  if (stat(target_.c_str(), &old) != 0 || old.st_size == 0 || !can_rename_over(target_)) return;
  is_new_ = false;
  const Path staged = staging_.emplace(target_.parent_path()) / "new";
  old_file_ = std::exchange(file_, Descriptor{open(staged.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)});
  if (!file_.is_open()) throw file_error("write", name_);
  try_lock(file_);
  std::ignore = fchown(file_.number(), old.st_uid, old.st_gid);  // Only root can keep another's ownership.
  fchmod(file_.number(), old.st_mode & 0777);
}

void OutputFile::open_locked(std::string_view flag, mode_t new_mode) {
  const auto refusal = [&](std::string_view cause) {
    return InputError{fmt::format("cannot write {}: {}; give {} another path", name_.string(), cause, flag)};
  };
  std::error_code missing;
  if (is_block_file(name_, missing)) throw refusal("it is a disk");
  if (is_read_only(name_)) throw refusal("it is read-only");
  is_new_ = !exists(name_, missing);
  file_ = Descriptor{open(name_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, new_mode)};
  if (!file_.is_open()) {
    throw_if_interrupted();  // A FIFO waits for its reader.
    throw refusal(std::strerror(errno));
  }
  if (is_other(name_, missing)) return;
  // The other writer may just have renamed its file into place.
  if (!try_lock(file_) || !is_open_as(name_, file_.number())) throw refusal("another process is writing it");
  target_ = canonical(name_, missing);
  if (target_.empty()) target_ = name_;  // /dev/fd/N can be a file with no name.
}

OutputFile::~OutputFile() {
  if (!target_.empty() && written_ != committed_) std::ignore = ftruncate(file_.number(), committed_);
  if (is_new_ && committed_ == 0) unlink(target_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (written_ == 0 && !target_.empty() && ftruncate(file_.number(), 0) != 0)
    throw file_error("write", name_);
  written_ += std::ssize(bytes);
  write_all(file_.number(), bytes, name_.native());
}

void OutputFile::commit() {
  if (staging_ && written_ != 0) {
    if (fsync(file_.number()) != 0 || std::rename((*staging_ / "new").c_str(), target_.c_str()) != 0)
      throw file_error("replace", name_);
    staging_.reset();
    old_file_ = Descriptor{};
  }
  committed_ = written_;
}

}  // namespace barecount
