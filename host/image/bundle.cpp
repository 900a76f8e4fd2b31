#include "host/image/bundle.h"

#include <fmt/core.h>

#include <fstream>

#include "host/errors.h"
#include "kernel/core/base/bytes.h"
#include "kernel/core/base/ranges.h"

namespace barecount {
namespace {

// Physical addresses. The kernel has at most 4 MiB, and goes where it was linked.
constexpr uint64_t kLoader = kMiB, kInfo = kLoader + kPageBytes, kKernel = 2 * kMiB, kFiles = 6 * kMiB;
// The firmware keeps tables at the top of memory, and QEMU would copy a large bundle over them.
constexpr uint64_t kFirmwareBytes = 16 * kMiB;

std::string dwords(uint64_t first, uint64_t second) {
  return std::string{bytes_of(std::array{static_cast<uint32_t>(first), static_cast<uint32_t>(second)})};
}

// Multiboot2 Specification 2.0, section 3.6.6.
std::string module_tag(const Path& name, uint64_t begin, uint64_t end) {
  constexpr uint64_t kModule = 3, kFixedBytes = 16;
  const std::string path = '/' + name.string() + '\0';
  std::string tag = dwords(kModule, kFixedBytes + path.size()) + dwords(begin, end) + path;
  tag.resize(round_up(tag.size(), 8));
  return tag;
}

}  // namespace

Path build_bundle(const KernelFile& kernel, const ImageContents& contents, uint64_t guest_bytes,
                  const TemporaryFolder& work) {
  contents.check_fits_an_image();
  const uint64_t needed = kFiles + contents.bytes() + contents.size() * kPageBytes + kFirmwareBytes;
  if (needed > guest_bytes) {
    throw InputError{fmt::format("the programs need {} MiB, and the guest has {}: select fewer",
                                 needed / kMiB, guest_bytes / kMiB)};
  }
  const ElfReader elf = kernel.elf();
  const Elf64_Phdr segment = elf.program_header(0);  // linker/kernel.ld makes only one.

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
    next += page_ceiling(bytes.size());
  };
  for (const auto& [name, text] : contents.texts) add_module(name, text);
  for (const auto& [name, source] : contents.files) add_module(name, read_file(source, needed));
  place(kLoader, read_file(library_file("direct.bin"), kPageBytes));
  place(kInfo, dwords(8 + tags.size(), kKernel + elf.entry - segment.p_vaddr) + tags);
  place(kKernel, as_text(elf.content(segment.p_offset, segment.p_filesz)));
  if (!output.flush()) throw file_error("write", bundle);
  return bundle;
}

}  // namespace barecount
