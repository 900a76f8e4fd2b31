#include "host/linux/system.h"

#include <fcntl.h>

#include <array>
#include <cstring>
#include <filesystem>

namespace barecount::under_linux {

void check_call(long result, std::string_view action) {
  if (result < 0) throw RunError{as_string("cannot ", action, ": ", std::strerror(errno))};
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  check_call(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  reader = Descriptor{ends[0]};
  writer = Descriptor{ends[1]};
}

bool proc_has_our_ids() {
  std::error_code missing;
  static const bool has_them =
      std::filesystem::read_symlink("/proc/self", missing) == std::to_string(getpid());
  return has_them;
}

std::string file_text(const std::string& path) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  std::string text;
  char buffer[16384];
  for (ssize_t size = 0; (size = read(file.number(), buffer, sizeof buffer)) > 0;) {
    text.append(buffer, static_cast<size_t>(size));
  }
  return text;
}

std::string file_line(const std::string& path) { return std::string{trim(file_text(path))}; }

std::string_view next_word(std::string_view& text) {
  text = trim(text);
  return take_until(text, " \t\n");
}

std::optional<uint64_t> number_after(std::string_view text, std::string_view label) {
  const size_t start = text.find(label);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start);
  take_until(text, ":");
  return parse_number(next_word(text));
}

}  // namespace barecount::under_linux
