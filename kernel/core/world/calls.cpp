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

int resize_file(ProcessState& process, FileNode& file, int64_t size) {
  if (size < 0) return -EINVAL;
  const uint64_t old_size = file.size;
  const int error = process.files.resize(file, static_cast<uint64_t>(size));
  if (error == -EFBIG) process.note("truncate or ftruncate got EFBIG: a scratch file may have 1 GiB");
  if (error != 0) return error;
  process.shared_mappings.update_memory(file, {old_size, file.size});
  return 0;
}
static_assert(ScratchPages::kLargestFile == 1 << 30);

int change_folder(ProcessState& process, FileNode& folder) {
  if (!folder.is_folder()) return -ENOTDIR;
  process.files.release(*std::exchange(process.working_folder, &FileTree::hold(folder)));
  return 0;
}

int change_permissions(const SystemCall& call, ProcessState& process, FileNode& node, uint64_t permissions) {
  if (!node.is_scratch) return noting_read_only(call, process, node, -EROFS);
  node.permissions = permissions & 07777;
  return 0;
}

// i386's first chown has ids of 16 bits.
int change_owner(const SystemCall& call, ProcessState& process, size_t first) {
  const auto keeps_root = [](uint64_t id) {
    return id == 0 || id == UINT16_MAX || (id & UINT32_MAX) == UINT32_MAX;
  };
  if (!keeps_root(call.arguments[first]) || !keeps_root(call.arguments[first + 1]))
    process.note(system_call_name(call.abi, call.number), " changed nothing: root owns every file here");
  return 0;
}

int noting_read_only(const SystemCall& call, const ProcessState& process, const FileNode& node, int error) {
  if (error == -EROFS) {
    process.note(system_call_name(call.abi, call.number), " got EROFS for ", FolderPath{*node.parent},
                 node.name, ": the files that it was given are read-only");
  }
  return error;
}

}  // namespace barecount
