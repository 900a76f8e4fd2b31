#include "host/image/bundle.h"

#include <elf.h>
#include <fmt/core.h>

#include <cstring>
#include <fstream>

#include "host/errors.h"
#include "host/image/little_endian.h"
#include "host/system/library.h"
#include "kernel/core/base/bytes.h"

namespace barecount {
namespace {

constexpr uint64_t kPage = 4096;
// Physical addresses. The kernel has at most 2 MiB, and goes where it was linked.
constexpr uint64_t kLoader = kMiB, kInfo = kLoader + kPage, kKernel = 2 * kMiB, kFiles = 4 * kMiB;
// QEMU copies the file without a look at the memory map, over the firmware's tables at its top too.
constexpr uint64_t kFirmwareBytes = 16 * kMiB;

struct Segment {
  std::string_view bytes;
  uint64_t entry;
};

template <class Header, class ProgramHeader>
std::optional<Segment> only_segment(Bytes file) {
  const auto header = read_at<Header>(file, 0);
  const auto segment = header ? read_at<ProgramHeader>(file, header->e_phoff) : std::nullopt;
  const auto bytes = segment ? slice(file, segment->p_offset, segment->p_filesz) : std::nullopt;
  if (!header || !segment || !bytes) return std::nullopt;
  return Segment{as_text(*bytes), header->e_entry - segment->p_vaddr};
}

std::string dwords(uint64_t first, uint64_t second) {
  return little_endian(first, 4) + little_endian(second, 4);
}

// Multiboot2 Specification 2.0, section 3.6.6.
std::string module_tag(const Path& name, uint64_t begin, uint64_t end) {
  constexpr uint64_t kModule = 3, kFixedBytes = 16;
  const std::string path = '/' + name.string() + '\0';
  std::string tag = dwords(kModule, kFixedBytes + path.size()) + dwords(begin, end) + path;
  tag.resize((tag.size() + 7) / 8 * 8);
  return tag;
}

}  // namespace

Path build_bundle(const Path& kernel, const ImageContents& contents, uint64_t guest_bytes,
                  const TemporaryFolder& work) {
  const uint64_t needed = kFiles + contents.bytes() + contents.size() * kPage + kFirmwareBytes;
  if (needed > guest_bytes) {
    throw InputError{fmt::format("the programs need {} MiB, and the guest has {}: select fewer",
                                 needed / kMiB, guest_bytes / kMiB)};
  }
  const std::string elf = read_file(kernel, kFiles);
  const std::optional<Segment> code = read_at<uint8_t>(as_bytes(elf), EI_CLASS) == ELFCLASS64
                                          ? only_segment<Elf64_Ehdr, Elf64_Phdr>(as_bytes(elf))
                                          : only_segment<Elf32_Ehdr, Elf32_Phdr>(as_bytes(elf));
  if (!code) throw RunError{kernel.string() + " is no whole ELF file; run make"};

  Path bundle = work / "bundle";
  std::ofstream output{bundle, std::ios::binary};
  const auto place = [&](uint64_t address, std::string_view bytes) {
    output.seekp(static_cast<std::streamoff>(address - kLoader)) << bytes;
  };
  std::string tags;
  uint64_t next = kFiles;
  const auto add_module = [&](const Path& name, std::string_view bytes) {
    place(next, bytes);
    tags += module_tag(name, next, next + bytes.size());
    next += (bytes.size() + kPage - 1) / kPage * kPage;
  };
  for (const auto& [name, text] : contents.texts) add_module(name, text);
  for (const auto& [name, source] : contents.files) add_module(name, read_file(source, needed));
  place(kLoader, read_file(library_file("direct.bin"), kPage));
  place(kInfo, dwords(8 + tags.size(), kKernel + code->entry) + tags);
  place(kKernel, code->bytes);
  if (!output.flush())
    throw RunError{fmt::format("cannot write {}: {}", bundle.string(), std::strerror(errno))};
  return bundle;
}

}  // namespace barecount
