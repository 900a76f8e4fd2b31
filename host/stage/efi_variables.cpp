#include "host/stage/efi_variables.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>

#include "kernel/core/base/bytes.h"
#include "kernel/core/base/text.h"

namespace barecount {
namespace {

constexpr size_t kMaxVariableBytes = 16 << 20;
// A variable's file starts with its attributes. Linux's Documentation/filesystems/efivarfs.rst.
constexpr uint32_t kNonVolatileWithBootAndRuntimeAccess = 7;

// The files of /sys do not state their true size.
std::string read_to_end(const Path& file) {
  return read_rest(open_input(file), file.native(), kMaxVariableBytes);
}

}  // namespace

Path EfiVariables::file_of(std::string_view name, std::string_view vendor) const {
  return folder_ / "efivars" / fmt::format("{}-{}", name, vendor);
}

void EfiVariables::check_usable() const {
  const Path variables = folder_ / "efivars", width = folder_ / "fw_platform_size";
  if (!is_directory(folder_))
    throw InputError{"this Linux was not started by UEFI: use a stick, or `barecount image --format iso`"};
  if (exists(width) && trim(read_to_end(width)) != "64")
    throw InputError{"this machine has 32-bit UEFI, under which the image cannot save: use a stick"};
  if (names().empty())
    throw InputError{
        fmt::format("Linux shows no UEFI variables: run `mount -t efivarfs none {}`", variables.string())};
  if (access(variables.c_str(), W_OK) != 0) {
    throw InputError{fmt::format("cannot write the UEFI variables in {}: {}{}", variables.string(),
                                 std::strerror(errno), errno == EACCES ? "; use sudo" : "")};
  }
}

// A long list of shim's does not fit in a variable, so Linux has all of it in a folder of its own.
std::optional<std::string> EfiVariables::read(std::string_view name, std::string_view vendor) const {
  if (const Path whole = folder_ / "mok-variables" / name; vendor == kShimVendor && exists(whole))
    return read_to_end(whole);
  const Path file = file_of(name, vendor);
  const std::string bytes = exists(file) ? read_to_end(file) : "";
  if (bytes.size() <= sizeof(uint32_t)) return std::nullopt;
  return bytes.substr(sizeof(uint32_t));
}

std::vector<std::string> EfiVariables::names() const {
  std::vector<std::string> names;
  for (const Path& file : files_in(folder_ / "efivars")) {
    const std::string name = file.filename();
    if (name.ends_with(fmt::format("-{}", kGlobalVendor)))
      names.push_back(name.substr(0, name.size() - kGlobalVendor.size() - 1));
  }
  return names;
}

// One write() sets a variable, whole or not at all.
void EfiVariables::write(std::string_view name, std::string_view value) const {
  const Path path = file_of(name);
  const bool is_new = !exists(path);
  const std::string bytes = std::string{bytes_of(kNonVolatileWithBootAndRuntimeAccess)}.append(value);
  const Descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644)};
  if (file.is_open() && ::write(file.number(), bytes.data(), bytes.size()) == std::ssize(bytes)) return;
  const int cause = errno;
  if (is_new) unlink(path.c_str());
  errno = cause;
  throw file_error("set", fmt::format("the UEFI variable {}", name));
}

void EfiVariables::remove(std::string_view name) const {
  if (unlink(file_of(name).c_str()) != 0 && errno != ENOENT)
    throw file_error("remove", fmt::format("the UEFI variable {}", name));
}

}  // namespace barecount
