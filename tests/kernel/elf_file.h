// An x86-64 ELF file, built field by field.
#pragma once

#include <elf.h>

#include <cstring>
#include <string>
#include <vector>

#include "kernel/core/program/elf.h"

namespace barecount {

struct ElfFile {
  Elf64_Ehdr header{{0x7F, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                    ET_EXEC,
                    EM_X86_64,
                    EV_CURRENT,
                    0x40'0200,
                    sizeof(Elf64_Ehdr),
                    0,
                    0,
                    sizeof(Elf64_Ehdr),
                    sizeof(Elf64_Phdr),
                    0,
                    0,
                    0,
                    0};
  // Code from the start of the file, then 16 bytes of data and 8 KiB of zeroes.
  std::vector<Elf64_Phdr> segments{{PT_LOAD, PF_R | PF_X, 0, 0x40'0000, 0, 0x300, 0x300, 0x1000},
                                   {PT_LOAD, PF_R | PF_W, 0x300, 0x40'1300, 0, 0x10, 0x2010, 0x1000}};
  std::string bytes;

  Result<Program> parse(size_t size = 0x310) {
    header.e_phnum = static_cast<uint16_t>(segments.size());
    bytes.assign(std::max(size_t{0x310}, sizeof header + segments.size() * sizeof(Elf64_Phdr)), 'd');
    std::memcpy(bytes.data(), &header, sizeof header);
    std::copy_n(reinterpret_cast<const char*>(segments.data()), segments.size() * sizeof(Elf64_Phdr),
                bytes.data() + sizeof header);
    return parse_program(as_bytes(bytes).first(size));
  }
};

}  // namespace barecount
