#include "host/system/files.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "host/errors.h"
#include "host/system/signals.h"

namespace barecount {

namespace fs = std::filesystem;

Descriptor open_input(const Path& path) {
  Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY)};
  throw_if_interrupted();
  if (!file.is_open()) {
    throw InputError{fmt::format("cannot read {}: {}; check the path", path.string(), std::strerror(errno))};
  }
  if (fs::is_directory(path)) throw InputError{fmt::format("{} is a folder: name a file", path.string())};
  return file;
}

std::string read_some(const Descriptor& source, std::string_view name) {
  std::string bytes(size_t{64} << 10, '\0');
  for (;;) {
    throw_if_interrupted();
    const ssize_t length = read(source.number(), bytes.data(), bytes.size());
    if (length >= 0) {
      bytes.resize(static_cast<size_t>(length));
      return bytes;
    }
    if (errno != EINTR) throw RunError{fmt::format("cannot read {}: {}", name, std::strerror(errno))};
  }
}

std::string read_file(const Path& path, size_t limit) {
  std::error_code missing;
  if (fs::is_other(path, missing)) {
    throw InputError{fmt::format("{} is a device or a pipe: name a regular file", path.string())};
  }
  const Descriptor file = open_input(path);
  const size_t size = fs::file_size(path);
  if (size > limit) {
    throw InputError{fmt::format("{} is too large: the limit is {} MiB", path.string(), limit >> 20)};
  }
  std::string bytes;
  bytes.reserve(size);
  for (std::string more; !(more = read_some(file, path.native())).empty();) bytes += more;
  return bytes;
}

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t length = write(descriptor, bytes.data(), bytes.size());
    if (length < 0 && errno == EPIPE) throw Interrupted{SIGPIPE};
    if (length < 0 && errno != EINTR) {
      throw RunError{fmt::format("cannot write {}: {}", name, std::strerror(errno))};
    }
    if (length > 0) bytes.remove_prefix(static_cast<size_t>(length));
    if (!bytes.empty()) throw_if_interrupted();
  }
}

void write_file(const Path& path, std::string_view bytes) {
  const Descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
  if (!file.is_open())
    throw RunError{fmt::format("cannot write {}: {}", path.string(), std::strerror(errno))};
  write_all(file.number(), bytes, path.native());
}

std::vector<Path> files_in(const Path& folder) {
  std::vector<Path> files;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator{folder, ignored}) {
    if (entry.is_regular_file(ignored)) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

void refuse_to_overwrite(const Path& output, const std::vector<Path>& inputs) {
  for (const Path& input : inputs) {
    if (std::error_code missing; fs::equivalent(output, input, missing)) {
      throw InputError{fmt::format("-o {} would overwrite an input: choose another name", output.string())};
    }
  }
}

TemporaryFolder::TemporaryFolder(const Path& parent) {
  const char* const variable = std::getenv("TMPDIR");
  const Path folder = !parent.empty() ? parent : variable != nullptr && *variable != '\0' ? variable : "/tmp";
  std::string name = fs::absolute(folder / "barecount-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) {
    throw InputError{fmt::format("cannot write in {}: {}{}", folder.string(), std::strerror(errno),
                                 parent.empty() ? "; set TMPDIR to a folder for temporary files" : "")};
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace barecount
