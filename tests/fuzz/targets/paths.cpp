// Archives, and the look-up of paths among their files. No path leaves the tree, and none loops.
#include <deque>

#include "kernel/core/world/file_tree.h"
#include "tests/fuzz/target.h"

namespace barecount::fuzz::paths_target {
namespace {

struct HeapPages final : PagePool {
  void* take_page() override { return pages.emplace_back().data(); }
  void give_back_page(void*) override {}
  std::deque<std::array<uint64_t, kPageBytes / 8>> pages;
};

// The way up from a node, taken down again, leads to that node.
void check_location(FileTree& tree, const Location& place, std::string_view archive) {
  REQUIRE(place.error <= 0 && (place.error != 0 || place.folder->is_folder()));
  if (!place.node) return;
  std::string path;
  for (const FileNode* node = place.node; node->parent != node; node = node->parent)
    path.insert(0, '/' + std::string{node->name.view()});
  REQUIRE(tree.find(tree.first_working_folder(), path.empty() ? "/" : path, false).node == place.node);
  REQUIRE(lies_within(place.node->at(0), archive) || path.starts_with("/etc/") || place.node->is_scratch);
}

bool check(std::string_view input) {
  Result<ArchiveReader> archive = ArchiveReader::open(as_bytes(input));
  if (!archive.ok()) return false;
  std::vector<InputFile> files;
  while (files.size() < archive.value().size()) {
    const Result<InputFile> file = archive.value().next();
    if (!file.ok()) return false;
    REQUIRE(lies_within(file.value().path, input) && lies_within(file.value().bytes, input));
    files.push_back(file.value());
  }
  HeapPages pages;
  FileTree tree{pages};
  if (!tree.fill({.files = files}).ok()) return false;
  for (const InputFile& file : files) {
    for (const std::string_view path : {file.path, as_text(file.bytes)}) {
      Location place = tree.find(tree.first_working_folder(), path, path == file.path);
      check_location(tree, place, input);
      if (tree.create(place, FileNode::Kind::Folder, 0) == 0) check_location(tree, place, input);
    }
  }
  return true;
}

Inputs seeds() {
  using enum InputFile::Kind;
  const std::string hash(64, '0');
  const std::vector<InputFile> files{{File, false, "a/b/../c", as_bytes("../../x"), hash},
                                     {Folder, false, "/usr/lib/", {}, hash},
                                     {Link, true, "/lib", as_bytes("usr/lib"), hash},
                                     {File, true, "/lib/libc.so", as_bytes("/lib/../lib/./new"), hash},
                                     {Link, false, "loop", as_bytes("./loop/x"), hash}};
  StringSink archive;
  put_archive_start(archive, files.size());
  for (const InputFile& file : files) put_archived(archive, file);
  return {archive.text};
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::paths_target
