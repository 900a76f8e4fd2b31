// The headers of a 64-bit PE file, which a UEFI application is. Microsoft's "PE Format", by its own names.
#pragma once

#include <array>

#include "kernel/core/base/bytes.h"

namespace barecount {

struct PeHeader {
  struct DataDirectory {
    uint32_t address, size;
  };
  static constexpr size_t kCertificateTable = 4;  // Its address is an offset in the file.

  uint32_t signature;
  uint16_t machine, number_of_sections;
  uint32_t time_date_stamp, pointer_to_symbol_table, number_of_symbols;
  uint16_t size_of_optional_header, characteristics;

  uint16_t magic, linker_version;
  uint32_t size_of_code, size_of_initialized_data, size_of_uninitialized_data, address_of_entry_point,
      base_of_code;
  uint64_t image_base;
  uint32_t section_alignment, file_alignment;
  std::array<uint32_t, 4> versions;
  uint32_t size_of_image, size_of_headers, check_sum;
  uint16_t subsystem, dll_characteristics;
  std::array<uint64_t, 4> stack_and_heap_sizes;
  uint32_t loader_flags, number_of_rva_and_sizes;
  std::array<DataDirectory, 16> directories;
};
static_assert(sizeof(PeHeader) == 24 + 240);

struct PeSection {
  std::array<char, 8> name;
  uint32_t virtual_size, virtual_address, size_of_raw_data, pointer_to_raw_data;
  std::array<uint32_t, 3> relocations_and_line_numbers;
  uint32_t characteristics;
};
static_assert(sizeof(PeSection) == 40);

struct PeFile {
  // The start of the file, or of its image in memory.
  static std::optional<PeFile> open(Bytes bytes) {
    constexpr uint32_t kSignature = 'P' | 'E' << 8;
    constexpr uint16_t kPe32Plus = 0x20B;
    const uint32_t offset = read_at<uint32_t>(bytes, 0x3C).value_or(0);
    const auto header = read_at<PeHeader>(bytes, offset);
    if (!header || header->signature != kSignature || header->magic != kPe32Plus) return std::nullopt;
    return PeFile{bytes, offset, *header};
  }

  size_t section_offset(unsigned index) const {
    return header_offset + offsetof(PeHeader, magic) + header.size_of_optional_header +
           index * sizeof(PeSection);
  }

  std::optional<PeSection> find_section(std::string_view name) const {
    for (unsigned index = 0; index < header.number_of_sections; ++index) {
      const auto section = read_at<PeSection>(bytes, section_offset(index));
      if (!section) break;
      const std::string_view padded{section->name.data(), section->name.size()};
      if (padded.substr(0, padded.find('\0')) == name) return section;
    }
    return std::nullopt;
  }

  Bytes bytes;
  uint32_t header_offset;
  PeHeader header;
};

}  // namespace barecount
