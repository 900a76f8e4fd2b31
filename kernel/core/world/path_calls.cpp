// The calls that open, make and remove files by name.
#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

using namespace linux_abi;

int create_node(ProcessState& process, Location& place, FileNode::Kind kind, uint64_t permissions) {
  const int error = process.files.create(place, kind, static_cast<uint32_t>(permissions) & ~process.umask);
  if (error == -ENOSPC) process.note("it got ENOSPC: there may be 100,000 scratch files");
  return error;
}
static_assert(kMaxScratchFiles == 100'000);

int noting_read_only(const ProcessState& process, int error) {
  if (error == -EROFS) process.note("it got EROFS: the files that it was given are read-only");
  return error;
}

int check_opening(const FileNode& node, uint32_t flags) {
  const bool writes = (flags & kAccessMode) != kReadOnly || (flags & kTruncate);
  if ((flags & kFolderOnly) && !node.is_folder()) return -ENOTDIR;
  if (flags & kPathOnly) return 0;
  if (node.kind == FileNode::Kind::Link) return -ELOOP;
  if (node.is_folder()) return writes || (flags & kCreate) ? -EISDIR : 0;
  return writes && node.kind == FileNode::Kind::File && !node.is_scratch ? -EROFS : 0;
}

CallOutcome serve_openat(const SystemCall& call, ProcessState& process) {
  auto flags = static_cast<uint32_t>(call.arguments[2]);
  if (flags & kPathOnly) flags &= kPathOnly | kFolderOnly | kNoFollow | kCloseOnExec;
  // Libraries then make a file with a name, and remove that.
  if (flags & kUnnamed) return -EOPNOTSUPP;
  const bool must_be_new = (flags & kCreate) && (flags & kExclusive);
  PathArgument path{process, call.arguments[0], call.arguments[1],
                    must_be_new || (flags & kNoFollow) ? kAtNoFollow : 0};
  if (process.descriptors.is_full()) return -EMFILE;
  const int error = must_be_new || ((flags & kCreate) && !path.place.node)
                        ? create_node(process, path.place, FileNode::Kind::File, call.arguments[3])
                        : path.require_node(process, true);
  if (error != 0) return error;
  FileNode& node = *path.place.node;
  if (const int refusal = check_opening(node, flags)) return noting_read_only(process, refusal);
  if (process.transcript) process.transcript->note_found(path.text);
  if ((flags & kTruncate) && node.is_scratch) resize_file(process, node, 0);
  return process.descriptors.open(node, flags);
}

CallOutcome serve_creat(const SystemCall& call, ProcessState& process) {
  return serve_openat(
      {call.abi,
       call.number,
       {kAtWorkingFolder, call.arguments[0], kCreate | kWriteOnly | kTruncate, call.arguments[1]}},
      process);
}

CallOutcome serve_mkdirat(const SystemCall& call, ProcessState& process) {
  PathArgument path{process, call.arguments[0], call.arguments[1], kAtNoFollow};
  return create_node(process, path.place, FileNode::Kind::Folder, call.arguments[2]);
}

CallOutcome serve_symlinkat(const SystemCall& call, ProcessState& process) {
  FirstBytes<kMaxPathBytes + 1> target;
  if (const int64_t error = fetch_path(process.memory, call.arguments[0], target)) return error;
  if (target.empty()) return -ENOENT;
  PathArgument path{process, call.arguments[1], call.arguments[2], kAtNoFollow};
  if (const int error = process.files.create(path.place, FileNode::Kind::Link, 0777)) return error;
  if (process.files.write(*path.place.node, 0, as_bytes(target)) > 0) return 0;
  process.files.remove(*path.place.node);
  return -ENOSPC;
}

CallOutcome serve_symlink(const SystemCall& call, ProcessState& process) {
  return serve_symlinkat({call.abi, call.number, {call.arguments[0], kAtWorkingFolder, call.arguments[1]}},
                         process);
}

bool names_an_entry(const Location& place) {
  return !place.name.empty() && place.name != "." && place.name != "..";
}

CallOutcome serve_unlinkat(const SystemCall& call, ProcessState& process) {
  const PathArgument path{process, call.arguments[0], call.arguments[1], kAtNoFollow};
  if (const int error = path.place.error_or_missing()) return error;
  const bool wants_folder = (call.arguments[2] & kAtRemoveFolder) != 0;
  if (path.place.node->is_folder() != wants_folder) return wants_folder ? -ENOTDIR : -EISDIR;
  if (!names_an_entry(path.place)) return -EINVAL;
  return noting_read_only(process, process.files.remove(*path.place.node));
}

CallOutcome serve_renameat2(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kNoReplace = 1;
  const auto flags = static_cast<uint32_t>(call.arguments[4]);
  if (flags & ~kNoReplace) return -EINVAL;
  const PathArgument from{process, call.arguments[0], call.arguments[1], kAtNoFollow},
      to{process, call.arguments[2], call.arguments[3], kAtNoFollow};
  if (const int error = from.place.error_or_missing()) return error;
  if (to.place.error != 0) return to.place.error;
  if (!names_an_entry(from.place) || !names_an_entry(to.place)) return -EBUSY;
  if (to.place.node && (flags & kNoReplace)) return -EEXIST;
  return noting_read_only(process, process.files.rename(*from.place.node, to.place));
}

CallOutcome serve_renameat(const SystemCall& call, ProcessState& process) {
  SystemCall with_flags = call;
  with_flags.arguments[4] = 0;
  return serve_renameat2(with_flags, process);
}

CallOutcome serve_rename(const SystemCall& call, ProcessState& process) {
  return serve_renameat2(
      {call.abi, call.number, {kAtWorkingFolder, call.arguments[0], kAtWorkingFolder, call.arguments[1]}},
      process);
}

template <int64_t (*kSize)(const SystemCall&, size_t)>
CallOutcome serve_truncate(const SystemCall& call, ProcessState& process) {
  const PathArgument path{process, kAtWorkingFolder, call.arguments[0]};
  if (const int error = path.require_node(process)) return error;
  return noting_read_only(process, resize_file(process, *path.place.node, kSize(call, 1)));
}

CallOutcome serve_chdir(const SystemCall& call, ProcessState& process) {
  const PathArgument path{process, kAtWorkingFolder, call.arguments[0]};
  if (const int error = path.require_node(process, true)) return error;
  return change_folder(process, *path.place.node);
}

CallOutcome serve_getcwd(const SystemCall& call, ProcessState& process) {
  if (process.working_folder->is_removed) return -ENOENT;
  std::array<char, kMaxPathBytes + 1> path{};
  size_t start = kMaxPathBytes;
  for (const FileNode* folder = process.working_folder; folder->parent != folder; folder = folder->parent) {
    const std::string_view name = folder->name;
    if (name.size() >= start) return -ENAMETOOLONG;
    start -= name.size() + 1;
    path[start] = '/';
    std::ranges::copy(name, &path[start + 1]);
  }
  if (start == kMaxPathBytes) path[--start] = '/';
  const std::string_view text{&path[start], path.size() - start};
  if (text.size() > call.arguments[1]) return -ERANGE;
  return store_bytes(process.memory, call.arguments[0], text) < 0 ? -EFAULT : std::ssize(text);
}

CallOutcome serve_fchmodat(const SystemCall& call, ProcessState& process) {
  const PathArgument path{process, call.arguments[0], call.arguments[1]};
  if (const int error = path.require_node(process)) return error;
  return change_permissions(*path.place.node, call.arguments[2]);
}

// Owners and times never change. With no path, utimensat means the descriptor's own file.
CallOutcome serve_fixed_attribute(const SystemCall& call, ProcessState& process) {
  if (call.arguments[1] == 0) return process.descriptors[call.arguments[0]] ? 0 : -EBADF;
  return PathArgument{process, call.arguments[0], call.arguments[1], kAtNoFollow | kAtEmptyPath}
      .place.error_or_missing();
}

CallOutcome serve_umask(const SystemCall& call, ProcessState& process) {
  return std::exchange(process.umask, call.arguments[0] & 0777);
}

constexpr CallHandler kPathCalls[] = {
    {"openat", serve_openat},
    {"open", from_working_folder<serve_openat, 3>},
    {"creat", serve_creat},
    {"mkdirat", serve_mkdirat},
    {"mkdir", from_working_folder<serve_mkdirat, 2>},
    {"symlinkat", serve_symlinkat},
    {"symlink", serve_symlink},
    {"unlinkat", serve_unlinkat},
    {"unlink", from_working_folder<serve_unlinkat, 1>},
    {"rmdir", from_working_folder<serve_unlinkat, 1, kAtRemoveFolder>},
    {"renameat2", serve_renameat2},
    {"renameat", serve_renameat},
    {"rename", serve_rename},
    {"truncate", serve_truncate<signed_argument>},
    {"truncate64", serve_truncate<offset_argument>},
    {"chdir", serve_chdir},
    {"getcwd", serve_getcwd},
    {"fchmodat", serve_fchmodat},
    {"chmod", from_working_folder<serve_fchmodat, 2>},
    {"fchownat", serve_fixed_attribute},
    {"chown", from_working_folder<serve_fixed_attribute, 1>},
    {"chown32", from_working_folder<serve_fixed_attribute, 1>},
    {"utimensat", serve_fixed_attribute},
    {"utimensat_time64", serve_fixed_attribute},
    {"umask", serve_umask},
};

}  // namespace

CallHandlers path_calls() { return kPathCalls; }

}  // namespace barecount
