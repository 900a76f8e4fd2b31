#include "kernel/core/world/calls.h"

namespace barecount {

int64_t store_bytes(ProgramMemory& memory, uint64_t address, std::string_view bytes) {
  return memory.store(address, as_bytes(bytes)) == bytes.size() ? 0 : -EFAULT;
}

int64_t fetch_path(const ProgramMemory& memory, uint64_t address, FirstBytes<kMaxPathBytes + 1>& path) {
  constexpr size_t kPiece = 256;
  while (path.view().size() <= kMaxPathBytes) {
    FirstBytes<kPiece> piece;
    address += memory.copy_out(address, kPiece - address % kPiece, piece);
    if (piece.empty()) return -EFAULT;
    const size_t end = piece.view().find('\0');
    put(path, piece.view().substr(0, end));
    if (end != std::string_view::npos) break;
  }
  return path.view().size() > kMaxPathBytes ? -ENAMETOOLONG : 0;
}

PathArgument::PathArgument(ProcessState& process, uint64_t folder, uint64_t address, uint64_t flags) {
  const OpenFile* const opened = process.descriptors[folder];
  const bool is_working_folder = static_cast<uint32_t>(folder) == linux_abi::kAtWorkingFolder;
  FileNode* const start = opened ? opened->node : process.working_folder;
  if (const int64_t error = fetch_path(process.memory, address, text)) {
    place.error = static_cast<int>(error);
  } else if (!opened && !is_working_folder && !text.view().starts_with('/')) {
    place.error = -EBADF;
  } else if (text.empty() && (flags & linux_abi::kAtEmptyPath)) {
    place.node = start;
  } else {
    place = process.files.find(*start, text, !(flags & linux_abi::kAtNoFollow));
  }
}

int PathArgument::require_node(const ProcessState& process, bool was_opened) const {
  const int error = place.error_or_missing();
  // The loader's own files are absent from most systems.
  if (error != -ENOENT || !process.transcript || text.empty() || text.view().starts_with("/etc/ld"))
    return error;
  const bool describes_linux = text.view().starts_with("/proc/") || text.view().starts_with("/sys/");
  process.transcript->note_missing(text, was_opened && !describes_linux);
  return error;
}

int resize_file(ProcessState& process, FileNode& file, int64_t size) {
  if (size < 0) return -EINVAL;
  const uint64_t old_size = file.size;
  if (const int error = process.files.resize(file, static_cast<uint64_t>(size))) return error;
  process.shared_mappings.update_memory(file, {old_size, file.size});
  return 0;
}

int change_folder(ProcessState& process, FileNode& folder) {
  if (!folder.is_folder()) return -ENOTDIR;
  process.files.release(*std::exchange(process.working_folder, &FileTree::hold(folder)));
  return 0;
}

int change_permissions(FileNode& node, uint64_t permissions) {
  if (!node.is_scratch) return -EROFS;
  node.permissions = permissions & 07777;
  return 0;
}

}  // namespace barecount
