// The calls that open, make and remove files by name.
#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

using namespace linux_abi;

int create_node(ProcessState& process, PathArgument& path, FileNode::Kind kind, uint32_t permissions) {
  if (const int error = path.require_folder(process)) return error;
  const int error = process.files.create(path.place, kind, permissions);
  if (error == -ENOSPC) process.note("it got ENOSPC: there may be 100,000 scratch files");
  return error;
}
static_assert(kMaxScratchFiles == 100'000);

uint32_t less_umask(const ProcessState& process, uint64_t permissions) {
  return static_cast<uint32_t>(permissions) & ~process.umask;
}

int check_opening(const FileNode& node, uint32_t flags) {
  const bool writes = (flags & kAccessMode) != kReadOnly || (flags & kTruncate);
  if ((flags & kFolderOnly) && !node.is_folder()) return -ENOTDIR;
  if (flags & kPathOnly) return 0;
  if (node.kind == FileNode::Kind::Link) return -ELOOP;
  if (node.is_folder()) return writes || (flags & kCreate) ? -EISDIR : 0;
  return writes && node.kind == FileNode::Kind::File && !node.is_scratch ? -EROFS : 0;
}

// Linux's build_open_flags, in fs/open.c.
uint32_t open_flags_of(const SystemCall& call) {
  const uint32_t flags = call.arguments[2] & kAllOpenFlags;
  if (flags & kPathOnly) return flags & (kPathOnly | kFolderOnly | kNoFollow | kCloseOnExec);
  return flags | (call.abi == Width::Bits64 ? kLargeFile : 0) | (flags & kSync ? kSyncData : 0);
}

// O_TMPFILE. No other file can have a slash for its name.
int open_unnamed(ProcessState& process, PathArgument& path, uint32_t flags, uint32_t permissions) {
  if (const int error = path.require_node(process)) return error;
  if (!path.place.node->is_folder()) return -ENOTDIR;
  path.place = {0, path.place.node, "/"};
  if (const int error = create_node(process, path, FileNode::Kind::File, permissions)) return error;
  const int descriptor = process.descriptors.open(*path.place.node, flags);
  process.files.remove(*path.place.node);
  return descriptor;
}

void note_opening(const ProcessState& process, const FileNode& node, uint32_t flags) {
  if (!process.transcript) return;
  if (node.origin) process.transcript->note_opened(*node.origin);
  if (!node.origin && !node.is_scratch && node.parent->name.view() == "etc" && !node.is_folder())
    process.note("it opened a stand-in for /etc/", node.name,
                 ", which knows only root: --file gives it yours");
  if (flags & kDirect) process.note("open ignored O_DIRECT");
}

CallOutcome serve_openat(const SystemCall& call, ProcessState& process) {
  const uint32_t flags = open_flags_of(call), permissions = less_umask(process, call.arguments[3]);
  if ((flags & kCreate) && (flags & kFolderOnly)) return -EINVAL;
  if ((flags & kUnnamed) && (!(flags & kFolderOnly) || (flags & kAccessMode) == kReadOnly)) return -EINVAL;
  const bool must_be_new = (flags & kCreate) && (flags & kExclusive);
  PathArgument path{process, call.arguments[0], call.arguments[1],
                    must_be_new || (flags & kNoFollow) ? kAtNoFollow : 0};
  if (process.descriptors.is_full()) return -EMFILE;
  if (flags & kUnnamed) return open_unnamed(process, path, flags, permissions);
  const int error = must_be_new || ((flags & kCreate) && !path.place.node)
                        ? create_node(process, path, FileNode::Kind::File, permissions)
                        : path.require_node(process);
  if (error != 0) return error;
  FileNode& node = *path.place.node;
  if (const int refusal = check_opening(node, flags)) return noting_read_only(call, process, node, refusal);
  note_opening(process, node, flags);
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
  return create_node(process, path, FileNode::Kind::Folder, less_umask(process, call.arguments[2] & 01777));
}

CallOutcome serve_symlinkat(const SystemCall& call, ProcessState& process) {
  FirstBytes<kMaxPathBytes + 1> target;
  if (const int64_t error = fetch_path(process.memory, call.arguments[0], target)) return error;
  if (target.empty()) return -ENOENT;
  PathArgument path{process, call.arguments[1], call.arguments[2], kAtNoFollow};
  if (const int error = create_node(process, path, FileNode::Kind::Link, 0777)) return error;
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
  const auto flags = static_cast<uint32_t>(call.arguments[2]);
  if (flags & ~kAtRemoveFolder) return -EINVAL;
  const PathArgument path{process, call.arguments[0], call.arguments[1], kAtNoFollow};
  if (const int error = path.require_node(process)) return error;
  FileNode& node = *path.place.node;
  if (node.is_folder() != (flags != 0)) return flags != 0 ? -ENOTDIR : -EISDIR;
  if (!names_an_entry(path.place))
    return path.place.name == "." ? -EINVAL : path.place.name.empty() ? -EBUSY : -ENOTEMPTY;
  return node.is_scratch ? process.files.remove(node) : noting_read_only(call, process, node, -EROFS);
}

CallOutcome serve_renameat2(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kNoReplace = 1;
  const auto flags = static_cast<uint32_t>(call.arguments[4]);
  if (flags & ~kNoReplace) return refuse_request(process, -EINVAL, "renameat2 with flags ", Hex{flags});
  const PathArgument from{process, call.arguments[0], call.arguments[1], kAtNoFollow},
      to{process, call.arguments[2], call.arguments[3], kAtNoFollow};
  if (const int error = from.require_node(process)) return error;
  if (const int error = to.require_folder(process)) return error;
  if (!names_an_entry(from.place) || !names_an_entry(to.place)) return -EBUSY;
  if (to.place.node && (flags & kNoReplace)) return -EEXIST;
  FileNode& node = *from.place.node;
  const int error = process.files.rename(node, to.place);
  return error == -EROFS ? noting_read_only(call, process, node.is_scratch ? *to.place.node : node, error)
                         : error;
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
  return noting_read_only(call, process, *path.place.node,
                          resize_file(process, *path.place.node, kSize(call, 1)));
}

CallOutcome serve_chdir(const SystemCall& call, ProcessState& process) {
  const PathArgument path{process, kAtWorkingFolder, call.arguments[0]};
  if (const int error = path.require_node(process)) return error;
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
  return change_permissions(call, process, *path.place.node, call.arguments[2]);
}

CallOutcome serve_fchownat(const SystemCall& call, ProcessState& process) {
  const auto flags = static_cast<uint32_t>(call.arguments[4]);
  if (flags & ~(kAtNoFollow | kAtEmptyPath)) return -EINVAL;
  const int error = PathArgument{process, call.arguments[0], call.arguments[1], flags}.require_node(process);
  return error != 0 ? error : change_owner(call, process, 2);
}

// With no path it means the descriptor's own file, and with no times the present.
template <bool kHasWideTimes>
CallOutcome serve_utimensat(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kNow = (1 << 30) - 1, kUnchanged = (1 << 30) - 2;
  const Width width = kHasWideTimes ? Width::Bits64 : call.abi;
  const auto times = call.arguments[2] == 0 ? std::array<uint64_t, 4>{0, kNow, 0, kNow}
                                            : fetch_words<4>(process.memory, width, call.arguments[2]);
  if (!times) return -EFAULT;
  const auto parts_of = [&](size_t index) {
    return call.abi == Width::Bits32 ? (*times)[2 * index + 1] & UINT32_MAX : (*times)[2 * index + 1];
  };
  if (parts_of(0) == kUnchanged && parts_of(1) == kUnchanged) return 0;
  const auto flags = static_cast<uint32_t>(call.arguments[3]);
  if (flags & ~(kAtNoFollow | kAtEmptyPath)) return -EINVAL;
  if (call.arguments[1] == 0 && !process.descriptors.usable(call.arguments[0]))
    return static_cast<uint32_t>(call.arguments[0]) == kAtWorkingFolder ? -EFAULT : -EBADF;
  const PathArgument path{process, call.arguments[0], call.arguments[1],
                          call.arguments[1] == 0 ? kAtEmptyPath : flags};
  if (const int error = path.require_node(process)) return error;
  FileNode& node = *path.place.node;
  std::array changed{node.accessed, node.modified};
  for (size_t index = 0; index < changed.size(); ++index) {
    const uint64_t parts = parts_of(index);
    if (parts == kUnchanged) continue;
    if (parts >= 1'000'000'000 && parts != kNow) return -EINVAL;
    changed[index] = parts == kNow
                         ? process.files.now()
                         : FileTime{as_signed(width, (*times)[2 * index]), static_cast<uint32_t>(parts)};
  }
  node.accessed = changed[0];
  node.modified = changed[1];
  return 0;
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
    {"fchownat", serve_fchownat},
    {"chown", from_working_folder<serve_fchownat, 3>},
    {"chown32", from_working_folder<serve_fchownat, 3>},
    {"utimensat", serve_utimensat<false>},
    {"utimensat_time64", serve_utimensat<true>},
    {"umask", serve_umask},
};

}  // namespace

CallHandlers path_calls() { return kPathCalls; }

}  // namespace barecount
