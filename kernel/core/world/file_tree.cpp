// Linux's path_resolution(7), rename(2) and unlink(2).
#include "kernel/core/world/file_tree.h"

#include <asm-generic/errno.h>

#include "kernel/core/world/random.h"

namespace barecount {
namespace {

using NodeKind = FileNode::Kind;

// The entries whose names come before `name`, and the others. One of that very name is dropped.
std::pair<FileNode*, FileNode*> split_entries(FileNode* tree, std::string_view name) {
  if (!tree) return {};
  if (tree->name.view() == name) return {tree->lower, tree->higher};
  if (tree->name.view() < name) {
    const auto [before, after] = split_entries(tree->higher, name);
    tree->higher = before;
    return {tree, after};
  }
  const auto [before, after] = split_entries(tree->lower, name);
  tree->lower = after;
  return {before, tree};
}

FileNode* join_entries(FileNode* low, FileNode* high) {
  if (!low || !high) return low ? low : high;
  if (random_word(low->inode) > random_word(high->inode)) {
    low->higher = join_entries(low->higher, high);
    return low;
  }
  high->lower = join_entries(low, high->lower);
  return high;
}

void enter(FileNode& folder, std::string_view name, FileNode& node) {
  node.name.clear();
  node.name.write(name);
  node.parent = &FileTree::hold(folder);
  node.lower = node.higher = nullptr;
  if (node.is_folder()) ++folder.subfolders;
  const auto [before, after] = split_entries(folder.entries, name);
  folder.entries = join_entries(join_entries(before, &node), after);
}

void take_out(FileNode& node) {
  if (node.is_folder()) --node.parent->subfolders;
  const auto [before, after] = split_entries(node.parent->entries, node.name);
  node.parent->entries = join_entries(before, after);
}

bool is_inside(const FileNode& node, const FileNode& folder) {
  const FileNode* above = &node;
  while (above != &folder && above != above->parent) above = above->parent;
  return above == &folder;
}

// Leaves `path` empty if this is its last name.
std::string_view take_component(std::string_view& path) {
  const auto skip_slashes = [&] {
    while (path.starts_with('/')) path.remove_prefix(1);
  };
  skip_slashes();
  const std::string_view name{path.begin(), std::ranges::find(path, '/')};
  path.remove_prefix(name.size());
  skip_slashes();
  return name;
}

}  // namespace

FileNode* FileNode::entry(std::string_view wanted) const {
  if (wanted.empty() || wanted == ".") return const_cast<FileNode*>(this);
  if (wanted == "..") return parent;
  FileNode* node = entries;
  while (node && node->name.view() != wanted) node = wanted < node->name.view() ? node->lower : node->higher;
  return node;
}

FileNode* FileNode::entry_after(std::string_view last) const {
  FileNode* first = nullptr;
  for (FileNode* node = entries; node;) {
    const bool is_after = node->name.view() > last;
    if (is_after) first = node;
    node = is_after ? node->lower : node->higher;
  }
  return first;
}

Bytes FileNode::at(uint64_t offset) const {
  if (offset >= size) return {};
  const Bytes part = is_scratch ? written.at(offset) : given.subspan(static_cast<size_t>(offset));
  return part.first(static_cast<size_t>(std::min<uint64_t>(part.size(), size - offset)));
}

void put(Sink& sink, FolderPath path) {
  // A program can nest folders deeper than the stack could follow.
  constexpr size_t kMostNames = 256;
  FixedVector<std::string_view, kMostNames> names;
  const FileNode* node = &path.folder;
  for (; node != node->parent && names.try_push_back(node->name); node = node->parent) {
  }
  const bool is_relative = node == node->parent && !names.empty() && names.back() == kWorkingFolder.substr(1);
  if (is_relative) names.pop_back();
  put(sink, node != node->parent ? ".../" : !is_relative ? "/" : names.empty() ? "./" : "");
  for (; !names.empty(); names.pop_back()) print(sink, names.back(), '/');
}

int Location::error_or_missing() const { return error != 0 ? error : node ? 0 : -ENOENT; }

Status FileTree::fill(const Inputs& inputs) {
  const auto set_up = [&](FileNode& node, NodeKind kind, uint16_t permissions) {
    node.kind = kind;
    node.permissions = permissions;
    node.inode = ++last_inode_;
    node.parent = &root_;
    node.users = 1;
  };
  set_up(root_, NodeKind::Folder, 0755);
  set_up(standard_input_, inputs.standard_input ? NodeKind::File : NodeKind::Null, 0444);
  set_up(output_, NodeKind::Output, 0600);
  standard_input_.given = inputs.standard_input.value_or(Bytes{});
  standard_input_.size = standard_input_.given.size();

  working_folder_ = TRY(add_entry(root_, kWorkingFolder.substr(1), NodeKind::Folder));
  TRY(add_entry(root_, "tmp", NodeKind::Folder))->permissions = 01777;
  FileNode& devices = *TRY(add_entry(root_, "dev", NodeKind::Folder));
  static constexpr std::pair<std::string_view, NodeKind> kDevices[] = {
      {"null", NodeKind::Null},      {"zero", NodeKind::Zero},     {"random", NodeKind::Random},
      {"urandom", NodeKind::Random}, {"stdout", NodeKind::Output}, {"stderr", NodeKind::Output}};
  for (const auto& [name, kind] : kDevices) TRY(add_entry(devices, name, kind))->permissions = 0666;
  TRY(add_entry(devices, "stdin", standard_input_.kind, standard_input_.given));
  for (const InputFile& file : inputs.files) TRY(add_given(file));
  // Programs look for their user's name and home.
  unsigned links_left = kMostLinks;
  FileNode& etc = *TRY(add_path(&root_, "etc", NodeKind::Folder, links_left));
  for (const auto& [name, text] : {std::pair{"passwd", "root:x:0:0:root:/cwd:/bin/sh\n"},
                                   {"group", "root:x:0:\n"},
                                   {"nsswitch.conf", "passwd: files\ngroup: files\n"}}) {
    if (etc.is_folder() && !etc.entry(name)) TRY(add_entry(etc, name, NodeKind::File, as_bytes(text)));
  }
  return Done{};
}

Status FileTree::add_given(const InputFile& file) {
  constexpr NodeKind kKinds[] = {NodeKind::File, NodeKind::Folder, NodeKind::Link};
  constexpr int64_t kLatestSecond = int64_t{1} << 40;
  const NodeKind kind = kKinds[static_cast<size_t>(file.kind)];
  unsigned links_left = kMostLinks;
  const Result<FileNode*> added =
      file.path.size() > kMaxPathBytes || file.path.find('\0') != std::string_view::npos
          ? fail("it is no path")
          : add_path(working_folder_, file.path, kind, links_left);
  if (!added.ok()) return fail(added.reason(), ": '", file.path, "'");
  FileNode& node = *added.value();
  // A file takes the place of a device, as with --file /dev/stdin.
  if (kind == NodeKind::File && !node.origin && !node.is_folder()) node.kind = kind;
  if (node.kind != kind) return Done{};
  if (node.origin) {
    // What came as part of the way to something else may be named too.
    if (node.origin->is_named || !file.is_named || kind == NodeKind::File) return Done{};
  } else {
    node.given = file.bytes;
    node.size = file.bytes.size();
  }
  node.origin = &file;
  node.permissions = file.permissions.value_or(node.permissions) & 07777;
  node.accessed = node.modified = file.modified;
  // Above the working folder, the user's folders and those with absolute paths are mixed.
  node.is_complete = file.is_named && (file.path.starts_with('/') || is_inside(node, *working_folder_));
  if (file.modified.seconds > kClockStartSeconds)
    first_second_ = std::max(first_second_, std::min(file.modified.seconds, kLatestSecond) + 1);
  return Done{};
}

// Returns what is there, or a new node. Makes the folders on the way, and those that links lead to.
Result<FileNode*> FileTree::add_path(FileNode* folder, std::string_view path, NodeKind kind,
                                     unsigned& links_left) {
  FileNode* node = path.starts_with('/') ? &root_ : folder;
  while (!path.empty()) {
    const std::string_view name = take_component(path);
    const NodeKind wanted = path.empty() ? kind : NodeKind::Folder;
    if (!node->is_folder() || name.size() > kMaxFileNameBytes)
      return fail("a file cannot lie beside the others, since a name on its way is no folder");
    FileNode* const entry = node->entry(name);
    if (entry && entry->kind == NodeKind::Link && wanted != NodeKind::Link) {
      if (links_left-- == 0) return fail("too many links lead to a file");
      node = TRY(add_path(node, as_text(entry->given), wanted, links_left));
    } else {
      node = entry ? entry : TRY(add_entry(*node, name, wanted));
    }
  }
  return node;
}

Result<FileNode*> FileTree::add_entry(FileNode& folder, std::string_view name, NodeKind kind, Bytes bytes) {
  FileNode* const node = add(folder, name, kind);
  if (!node) return fail("this machine's memory cannot hold its files");
  node->given = bytes;
  node->size = bytes.size();
  return node;
}

FileNode* FileTree::add(FileNode& folder, std::string_view name, NodeKind kind) {
  FileNode* const node = nodes_.take();
  if (!node) return nullptr;
  node->kind = kind;
  node->permissions = kind == NodeKind::File ? 0444 : kind == NodeKind::Link ? 0777 : 0755;
  node->inode = ++last_inode_;
  enter(folder, name, hold(*node));
  return node;
}

Location FileTree::find(FileNode& start, std::string_view path, bool follows_last_link) {
  unsigned links_left = kMostLinks;
  return walk(&start, path, follows_last_link, links_left);
}

Location FileTree::walk(FileNode* folder, std::string_view path, bool follows_last_link,
                        unsigned& links_left) {
  if (path.empty()) return {-ENOENT};
  if (path.starts_with('/')) folder = &root_;
  const bool ends_in_slash = path.ends_with('/');
  for (;;) {
    if (!folder->is_folder()) return {-ENOTDIR};
    const std::string_view name = take_component(path);
    if (name.size() > kMaxFileNameBytes) return {-ENAMETOOLONG};
    Location place{0, folder, name, folder->entry(name)};
    if (place.node && place.node->kind == NodeKind::Link &&
        (!path.empty() || follows_last_link || ends_in_slash)) {
      if (links_left == 0) return {-ELOOP};
      --links_left;
      place = walk(folder, as_text(place.node->at(0)), true, links_left);
    }
    if (path.empty()) {
      place.must_be_folder |= ends_in_slash;
      return place.must_be_folder && place.node && !place.node->is_folder() ? Location{-ENOTDIR} : place;
    }
    if (const int error = place.error_or_missing()) return {error, place.folder};
    folder = place.node;
  }
}

int FileTree::create(Location& place, NodeKind kind, uint32_t permissions) {
  if (place.error != 0 || place.node) return place.node ? -EEXIST : place.error;
  if (place.folder->is_removed) return -ENOENT;
  if (place.must_be_folder && kind != NodeKind::Folder) return kind == NodeKind::Link ? -ENOENT : -EISDIR;
  if (scratch_files_ == kMaxScratchFiles || !(place.node = add(*place.folder, place.name, kind)))
    return -ENOSPC;
  ++scratch_files_;
  place.node->is_scratch = place.node->is_complete = true;
  place.node->accessed = place.node->modified = place.folder->modified = now();
  place.node->permissions = permissions & 07777;
  return 0;
}

int FileTree::remove(FileNode& node) {
  if (!node.is_scratch) return -EROFS;
  if (node.is_removed) return -ENOENT;
  if (node.entries) return -ENOTEMPTY;
  take_out(node);
  node.is_removed = true;
  node.parent->modified = now();
  release(node);
  return 0;
}

int FileTree::rename(FileNode& node, const Location& target) {
  if (target.node == &node) return 0;
  if (!node.is_scratch) return -EROFS;
  if (node.is_removed || target.folder->is_removed) return -ENOENT;
  if (target.must_be_folder && !node.is_folder()) return -ENOTDIR;
  if (is_inside(*target.folder, node)) return -EINVAL;
  if (target.node && is_inside(node, *target.node)) return -ENOTEMPTY;
  const auto name = FileName::of(target.name);  // It may lie in the node that goes.
  if (target.node) {
    if (target.node->is_folder() != node.is_folder()) return node.is_folder() ? -ENOTDIR : -EISDIR;
    if (const int error = remove(*target.node)) return error;
  }
  take_out(node);
  FileNode& old_parent = *node.parent;
  enter(*target.folder, name, node);
  old_parent.modified = target.folder->modified = now();
  release(old_parent);
  return 0;
}

int64_t FileTree::write(FileNode& file, uint64_t offset, Bytes bytes) {
  const size_t written = scratch_.write(file.written, offset, bytes);
  if (written == 0) return bytes.empty() ? 0 : -ENOSPC;
  file.size = std::max(file.size, offset + written);
  file.modified = now();
  return static_cast<int64_t>(written);
}

int FileTree::resize(FileNode& file, uint64_t size) {
  if (file.kind != NodeKind::File) return file.is_folder() ? -EISDIR : -EINVAL;
  if (!file.is_scratch) return -EROFS;
  if (size > ScratchPages::kLargestFile) return -EFBIG;
  if (size < file.size) scratch_.cut(file.written, size);
  file.size = size;
  file.modified = now();
  return 0;
}

FileTime FileTree::now() const {
  return {first_second_ + static_cast<int64_t>(milliseconds_ / 1000),
          static_cast<uint32_t>(milliseconds_ % 1000 * 1'000'000)};
}

FileNode& FileTree::hold(FileNode& node) {
  ++node.users;
  return node;
}

void FileTree::release(FileNode& node) {
  for (FileNode* unused = &node; --unused->users == 0;) {
    scratch_.cut(unused->written, 0);
    --scratch_files_;
    nodes_.give_back(std::exchange(unused, unused->parent));
  }
}

}  // namespace barecount
