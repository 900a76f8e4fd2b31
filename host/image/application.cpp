#include "host/image/application.h"

#include <fmt/core.h>

#include "host/system/library.h"
#include "host/system/strings.h"
#include "kernel/core/base/ranges.h"
#include "kernel/core/plan/archive.h"
#include "kernel/machine/platform/pe_file.h"

namespace barecount {
namespace {

// The firmware may load it above 4 GiB, where the kernel has 1 GiB of addresses for this and the screen.
constexpr uint64_t kMaxApplicationBytes = 512 * kMiB;

void append_section(std::string& file, std::string_view name, std::string_view bytes) {
  constexpr uint32_t kInitializedData = 0x40, kRead = 0x4000'0000, kWrite = 0x8000'0000;
  const std::optional<PeFile> pe = PeFile::open(as_bytes(file));
  const size_t place = pe ? pe->section_offset(pe->header.number_of_sections) : 0;
  if (!pe || place + sizeof(PeSection) > pe->header.size_of_headers ||
      file.size() % pe->header.file_alignment != 0)
    throw RunError{"barecount.efi is damaged: run make, or install barecount again"};

  PeHeader header = pe->header;
  PeSection section{.name = {},
                    .virtual_size = static_cast<uint32_t>(bytes.size()),
                    .virtual_address = header.size_of_image,
                    .size_of_raw_data = static_cast<uint32_t>(round_up(bytes.size(), header.file_alignment)),
                    .pointer_to_raw_data = static_cast<uint32_t>(file.size()),
                    .relocations_and_line_numbers = {},
                    .characteristics = kInitializedData | kRead | kWrite};
  name.copy(section.name.data(), section.name.size());
  ++header.number_of_sections;
  header.size_of_initialized_data += section.size_of_raw_data;
  header.size_of_image += static_cast<uint32_t>(round_up(bytes.size(), header.section_alignment));
  header.check_sum = 0;  // UEFI does not check it.
  file.replace(pe->header_offset, sizeof header, bytes_of(header));
  file.replace(place, sizeof section, bytes_of(section));
  file.append(bytes).resize(size_t{section.pointer_to_raw_data} + section.size_of_raw_data);
}

std::optional<std::span<char>> archive_in(std::string& application) {
  const std::optional<PeFile> pe = PeFile::open(as_bytes(application));
  const std::optional<PeSection> section = pe ? pe->find_section(kArchiveSection) : std::nullopt;
  if (!section || !slice(pe->bytes, section->pointer_to_raw_data, section->virtual_size)) return std::nullopt;
  return std::span{application}.subspan(section->pointer_to_raw_data, section->virtual_size);
}

}  // namespace

std::string archive_of(const ImageContents& contents, std::string_view options) {
  StringSink archive;
  if (!options.empty()) put_archived_file(archive, kOptionsPath, options);
  for (const auto& [name, text] : contents.texts) put_archived_file(archive, '/' + name.string(), text);
  for (const auto& [name, source] : contents.files)
    put_archived_file(archive, '/' + name.string(), read_file(source, kMaxProgramBytes));
  put_archive_trailer(archive);
  return std::move(archive.text);
}

std::string application_with(const ImageContents& contents, std::string_view options) {
  contents.check_fits_an_image();
  if (const uint64_t bytes = contents.bytes(); bytes > kMaxApplicationBytes) {
    throw InputError{
        fmt::format("a UEFI application holds at most {} MiB, and this one needs {}: select less",
                    kMaxApplicationBytes / kMiB, round_up(bytes, kMiB) / kMiB)};
  }
  std::string application = read_file(library_file("barecount.efi"), kMaxApplicationBytes);
  append_section(application, kArchiveSection, archive_of(contents, options));
  return application;
}

std::optional<std::string> options_in(std::string application) {
  const std::optional<std::span<char>> archive = archive_in(application);
  return archive ? std::optional<std::string>{options_in_archive(*archive)} : std::nullopt;
}

ImageContents contents_in(std::string application) {
  ImageContents contents;
  std::optional<std::span<char>> archive = archive_in(application);
  while (const auto file = archive ? value_or_refuse(take_archived_file(*archive)) : std::nullopt)
    contents.texts[Path{file->path}.relative_path()].assign(file->bytes.data(), file->bytes.size());
  return contents;
}

}  // namespace barecount
