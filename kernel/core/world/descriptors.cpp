#include "kernel/core/world/descriptors.h"

#include "kernel/core/world/linux_abi.h"

namespace barecount {

// The fourth access mode allows neither.
bool OpenFile::can_read() const {
  const uint32_t mode = flags & linux_abi::kAccessMode;
  return !is_path_only() && (mode == linux_abi::kReadOnly || mode == linux_abi::kReadWrite);
}
bool OpenFile::can_write() const {
  const uint32_t mode = flags & linux_abi::kAccessMode;
  return mode == linux_abi::kWriteOnly || mode == linux_abi::kReadWrite;
}
bool OpenFile::is_path_only() const { return (flags & linux_abi::kPathOnly) != 0; }

OpenFile* Descriptors::usable(uint64_t descriptor) const {
  OpenFile* const file = (*this)[descriptor];
  return file && !file->is_path_only() ? file : nullptr;
}

OpenFile* Descriptors::operator[](uint64_t descriptor) const {
  const auto index = static_cast<uint32_t>(descriptor);
  return index < kMaxDescriptors ? open_[index] : nullptr;
}

uint32_t Descriptors::lowest_free(uint32_t least) const {
  while (least < kMaxDescriptors && open_[least]) ++least;
  return least;
}

int Descriptors::open(FileNode& node, uint32_t flags) {
  if (is_full()) return -EMFILE;
  OpenFile* const file = files_.take();
  if (!file) return -ENOMEM;
  file->node = &FileTree::hold(node);
  file->flags = flags & ~(linux_abi::kCreate | linux_abi::kExclusive | linux_abi::kNoTerminal |
                          linux_abi::kTruncate | linux_abi::kCloseOnExec);
  return duplicate(*file, 0, (flags & linux_abi::kCloseOnExec) != 0);
}

int Descriptors::duplicate(OpenFile& file, uint32_t least, bool closes_on_exec) {
  if (least >= kMaxDescriptors) return -EINVAL;
  const uint32_t descriptor = lowest_free(least);
  return descriptor == kMaxDescriptors ? -EMFILE : duplicate_to(file, descriptor, closes_on_exec);
}

int Descriptors::duplicate_to(OpenFile& file, uint32_t descriptor, bool closes_on_exec) {
  if (descriptor >= kMaxDescriptors) return -EBADF;
  ++file.descriptors;
  close(descriptor);
  open_[descriptor] = &file;
  closes_on_exec_[descriptor] = closes_on_exec;
  return static_cast<int>(descriptor);
}

int Descriptors::close(uint64_t descriptor) {
  OpenFile* const file = (*this)[descriptor];
  if (!file) return -EBADF;
  open_[static_cast<uint32_t>(descriptor)] = nullptr;
  if (!file->is_path_only()) locks.release(*file->node, nullptr);
  if (--file->descriptors != 0) return 0;
  locks.release(*file->node, file);
  tree_.release(*file->node);
  files_.give_back(file);
  return 0;
}

}  // namespace barecount
