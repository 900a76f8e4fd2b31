// Linux's path_resolution(7), rename(2) and unlink(2).
#include "kernel/core/world/file_tree.h"

#include <asm-generic/errno.h>

#include "kernel/core/world/random.h"

namespace barecount {
namespace {

using NodeKind = FileNode::Kind;

constexpr unsigned kMostLinks = 40;  // Linux's MAXSYMLINKS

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
  const auto [before, after] = split_entries(folder.entries, name);
  folder.entries = join_entries(join_entries(before, &node), after);
}

void take_out(FileNode& node) {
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
  TRY(add_entry(root_, "tmp", NodeKind::Folder));
  FileNode& devices = *TRY(add_entry(root_, "dev", NodeKind::Folder));
  static constexpr std::pair<std::string_view, NodeKind> kDevices[] = {
      {"null", NodeKind::Null},      {"zero", NodeKind::Zero},     {"random", NodeKind::Random},
      {"urandom", NodeKind::Random}, {"stdout", NodeKind::Output}, {"stderr", NodeKind::Output}};
  for (const auto& [name, kind] : kDevices) TRY(add_entry(devices, name, kind))->permissions = 0666;
  TRY(add_entry(devices, "stdin", standard_input_.kind, standard_input_.given));
  for (const InputFile& file : inputs.files) {
    constexpr NodeKind kKinds[] = {NodeKind::File, NodeKind::Folder, NodeKind::Link};
    TRY(add_given(file.path, kKinds[static_cast<size_t>(file.kind)], file.bytes));
  }
  // Programs look for their user's name and home.
  FileNode& etc =
      *TRY(add_given("/etc/passwd", NodeKind::File, as_bytes("root:x:0:0:root:/cwd:/bin/sh\n")))->parent;
  for (const auto& [name, text] :
       {std::pair{"group", "root:x:0:\n"}, {"nsswitch.conf", "passwd: files\ngroup: files\n"}}) {
    if (!etc.entry(name)) TRY(add_entry(etc, name, NodeKind::File, as_bytes(text)));
  }
  return Done{};
}

// Makes the folders on the way.
Result<FileNode*> FileTree::add_given(std::string_view path, NodeKind kind, Bytes bytes) {
  const auto refuse = [&](const char* why) { return fail("'", Text<300>::of(path), "' ", why); };
  if (path.size() > kMaxPathBytes || path.find('\0') != std::string_view::npos) return refuse("is no path");
  FileNode* node = path.starts_with('/') ? &root_ : working_folder_;
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view name = take_component(rest);
    const Location place = name.empty() ? Location{.node = node} : find(*node, name, !rest.empty());
    if (place.error != 0) return refuse("cannot lie beside the other files: a name on its way is no folder");
    node = place.node     ? place.node
           : rest.empty() ? TRY(add_entry(*place.folder, place.name, kind, bytes))
                          : TRY(add_entry(*place.folder, place.name, NodeKind::Folder));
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
    if (const int error = place.error_or_missing()) return {error};
    folder = place.node;
  }
}

int FileTree::create(Location& place, NodeKind kind, uint32_t permissions) {
  if (place.error != 0 || place.node) return place.node ? -EEXIST : place.error;
  if (place.folder->is_removed) return -ENOENT;
  if (place.must_be_folder && kind != NodeKind::Folder) return -EISDIR;
  if (scratch_files_ == kMaxScratchFiles || !(place.node = add(*place.folder, place.name, kind)))
    return -ENOSPC;
  ++scratch_files_;
  place.node->is_scratch = true;
  place.node->permissions = permissions & 07777;
  return 0;
}

int FileTree::remove(FileNode& node) {
  if (!node.is_scratch) return -EROFS;
  if (node.is_removed) return -ENOENT;
  if (node.entries) return -ENOTEMPTY;
  take_out(node);
  node.is_removed = true;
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
  release(old_parent);
  return 0;
}

int64_t FileTree::write(FileNode& file, uint64_t offset, Bytes bytes) {
  const size_t written = scratch_.write(file.written, offset, bytes);
  if (written == 0) return bytes.empty() ? 0 : -ENOSPC;
  file.size = std::max(file.size, offset + written);
  return static_cast<int64_t>(written);
}

int FileTree::resize(FileNode& file, uint64_t size) {
  if (file.kind != NodeKind::File) return file.is_folder() ? -EISDIR : -EINVAL;
  if (!file.is_scratch) return -EROFS;
  if (size > ScratchPages::kLargestFile) return -EFBIG;
  if (size < file.size) scratch_.cut(file.written, size);
  file.size = size;
  return 0;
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
