#include "kernel/core/plan/archive.h"

#include "kernel/core/base/ranges.h"

namespace barecount {
namespace {

// Linux's Documentation/driver-api/early-userspace/buffer-format.rst: a magic number, 13 fields of eight
// hexadecimal digits, the name with its NUL, and the bytes. The last two each end on a multiple of four.
constexpr std::string_view kCpioMagic = "070701", kCpioTrailer = "TRAILER!!!";
constexpr size_t kCpioFields = 13, kCpioDigits = 8;
constexpr size_t kCpioHeaderBytes = kCpioMagic.size() + kCpioFields * kCpioDigits;
constexpr size_t kModeField = 1, kLinksField = 4, kTimeField = 5, kFileSizeField = 6, kNameSizeField = 11;

void put_cpio_entry(Sink& sink, std::string_view prefix, std::string_view name, std::string_view bytes,
                    uint32_t mode, uint32_t modified) {
  const auto pad = [&](size_t size) { put(sink, std::string_view{"\0\0\0", -size % 4}); };
  const size_t name_bytes = prefix.size() + name.size() + 1;
  std::array<uint64_t, kCpioFields> fields{};
  fields[kModeField] = mode;
  fields[kTimeField] = modified;
  fields[kLinksField] = 1;
  fields[kFileSizeField] = bytes.size();
  fields[kNameSizeField] = name_bytes;
  put(sink, kCpioMagic);
  for (const uint64_t field : fields) put(sink, HexDigits{field, kCpioDigits});
  print(sink, prefix, name, '\0');
  pad(kCpioHeaderBytes + name_bytes);
  put(sink, bytes);
  pad(bytes.size());
}

}  // namespace

Result<std::optional<BootFile>> take_archived_file(std::span<char>& archive) {
  const auto damaged = [] { return fail("the archive of programs is damaged: write the image again"); };
  const std::string_view text{archive.data(), archive.size()};
  if (text.size() < kCpioHeaderBytes || !text.starts_with(kCpioMagic)) return damaged();
  const auto field = [&](size_t index) {
    return parse_digits(text.substr(kCpioMagic.size() + index * kCpioDigits, kCpioDigits), 16);
  };
  const auto name_bytes = field(kNameSizeField), file_bytes = field(kFileSizeField);
  if (!name_bytes || !file_bytes || *name_bytes < 2) return damaged();
  const uint64_t start = round_up(kCpioHeaderBytes + *name_bytes, 4), end = round_up(start + *file_bytes, 4);
  if (end > text.size()) return damaged();

  std::string_view name = text.substr(kCpioHeaderBytes, static_cast<size_t>(*name_bytes - 1));
  if (name == kCpioTrailer) return std::optional<BootFile>{};
  if (name.starts_with("./")) name.remove_prefix(1);
  const BootFile file{name, archive.subspan(static_cast<size_t>(start), static_cast<size_t>(*file_bytes))};
  archive = archive.subspan(static_cast<size_t>(end));
  return std::optional{file};
}

std::string_view options_in_archive(std::span<char> archive) {
  const Result<std::optional<BootFile>> first = take_archived_file(archive);
  if (!first.ok() || !first.value() || first.value()->path != kOptionsPath) return {};
  return {first.value()->bytes.data(), first.value()->bytes.size()};
}

void put_archived_file(Sink& sink, std::string_view path, std::string_view bytes, uint32_t mode,
                       uint32_t modified) {
  put_cpio_entry(sink, ".", path, bytes, mode, modified);
}

void put_archive_trailer(Sink& sink) { put_cpio_entry(sink, "", kCpioTrailer, "", kPlainFileMode, 0); }

}  // namespace barecount
