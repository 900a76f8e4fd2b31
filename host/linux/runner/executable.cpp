#include "host/linux/runner/executable.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include <cstdio>
#include <vector>

#include "host/linux/system.h"

namespace barecount::under_linux {
namespace {

constexpr uint64_t kHeadersBytes = 2 * kPageBytes;

// vm.memfd_noexec=1 makes a memory file executable only with MFD_EXEC, which Linux before 6.3 does not know.
// At 2 there is no such file, and a temporary one serves.
Descriptor new_executable_file() {
  constexpr unsigned kExecutable = 0x10;  // MFD_EXEC
  int file = memfd_create("barecount", MFD_CLOEXEC | kExecutable);
  if (file < 0 && errno == EINVAL) file = memfd_create("barecount", MFD_CLOEXEC);
  if (file < 0 && errno == EACCES) {
    const char* const folder = std::getenv("TMPDIR");
    file = open(folder && *folder ? folder : P_tmpdir, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRWXU);
    if (struct statvfs mount{}; file >= 0 && fstatvfs(file, &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
      close(file);
      throw RunError{
          "vm.memfd_noexec is 2, and the temporary folder is mounted noexec: name another in TMPDIR"};
    }
  }
  check_call(file, "make a copy of the program");
  return Descriptor{file};
}

// Linux executes no file that is open for writing.
Descriptor reopened_to_read(const Descriptor& file) {
  Descriptor reopened{open(as_string("/proc/self/fd/", file.number()).c_str(), O_RDONLY | O_CLOEXEC)};
  check_call(reopened.number(), "open a copy of the program through /proc");
  return reopened;
}

void write_at(const Descriptor& file, uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    check_call(written, "copy the program");
    bytes.remove_prefix(static_cast<size_t>(written));
    offset += static_cast<uint64_t>(written);
  }
}

Elf32_Word flags_of(Access access) {
  return (access.read ? PF_R : 0) | (access.write ? PF_W : 0) | (access.execute ? PF_X : 0);
}

// A new header and table of segments, and then each file as it is.
template <class Header, class Entry>
Descriptor joined_executable(const Program& program, const Program* loader) {
  using Word = decltype(Entry::p_vaddr);
  const Descriptor file = new_executable_file();
  std::vector<Entry> table;
  uint64_t offset = kHeadersBytes;
  for (const Program* const part : {&program, loader}) {
    if (!part) break;
    write_at(file, offset, as_text(part->file));
    for (const Segment& segment : part->segments) {
      Entry& entry = table.emplace_back();
      entry.p_type = PT_LOAD;
      entry.p_flags = flags_of(segment.access);
      entry.p_offset = static_cast<Word>(offset + segment.file_offset);
      entry.p_vaddr = static_cast<Word>(segment.address);
      entry.p_filesz = static_cast<Word>(segment.file_size);
      entry.p_memsz = static_cast<Word>(segment.size);
    }
    offset += page_ceiling(part->file.size());
  }
  if (program.executable_stack) {
    table.emplace_back().p_type = PT_GNU_STACK;
    table.back().p_flags = flags_of({true, true, *program.executable_stack});
  }
  Header header = *read_at<Header>(program.file, 0);
  header.e_type = ET_EXEC;
  header.e_entry = static_cast<Word>((loader ? *loader : program).entry);
  header.e_phoff = sizeof header;
  header.e_phnum = static_cast<uint16_t>(table.size());
  write_at(file, 0, bytes_of(header));
  write_at(file, sizeof header, {reinterpret_cast<const char*>(table.data()), table.size() * sizeof(Entry)});
  return reopened_to_read(file);
}
static_assert(sizeof(Elf64_Ehdr) + (2 * kMaxSegments + 1) * sizeof(Elf64_Phdr) <= kHeadersBytes);

}  // namespace

Descriptor memory_file_with(Bytes bytes) {
  Descriptor file{memfd_create("barecount", MFD_CLOEXEC)};
  check_call(file.number(), "make a file in memory");
  write_at(file, 0, as_text(bytes));
  return file;
}

Descriptor executable_copy(const Program& program) {
  const Descriptor file = new_executable_file();
  write_at(file, 0, as_text(program.file));
  return reopened_to_read(file);
}

Descriptor placed_as_on_the_image(const Program& program, const Program* loader) {
  return program.width == Width::Bits64 ? joined_executable<Elf64_Ehdr, Elf64_Phdr>(program, loader)
                                        : joined_executable<Elf32_Ehdr, Elf32_Phdr>(program, loader);
}

}  // namespace barecount::under_linux
