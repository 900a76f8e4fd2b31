// Scratch files that are mapped with MAP_SHARED. A mapping is a copy, so the two are brought into step
// whenever a call could tell them apart.
#pragma once

#include "kernel/core/world/file_tree.h"
#include "kernel/core/world/program_memory.h"

namespace barecount {

// Copies the file's bytes from `offset` on, as far as it goes.
void copy_file_in(ProgramMemory& memory, Range addresses, const FileNode& file, uint64_t offset);

class SharedMappings {
 public:
  SharedMappings(ProgramMemory& memory, FileTree& files) : memory_(memory), files_(files) {}

  // Two copies of one part could not follow each other's changes.
  bool can_add(const FileNode& file, Range part) const;
  void add(Range addresses, FileNode& file, uint64_t offset);

  // Before that part of the file is read.
  void update_file(const FileNode& file, Range part);
  // Before the program may lose its access to these addresses.
  void update_files(Range addresses);
  // After that part of the file has changed.
  void update_memory(const FileNode& file, Range part);
  // Before these addresses are unmapped. False if there is no room to split a mapping.
  [[nodiscard]] bool remove(Range addresses);

 private:
  struct Mapping {
    Range addresses;
    FileNode* file = nullptr;
    uint64_t offset = 0;

    // Empty if it does not hold that part.
    Range addresses_of(const FileNode& other, Range part) const;
    uint64_t offset_at(uint64_t address) const { return offset + (address - addresses.begin); }
  };

  void write_back(const Mapping& mapping, Range addresses);

  ProgramMemory& memory_;
  FileTree& files_;
  FixedVector<Mapping, 128> mappings_;
};

}  // namespace barecount
