// Archives, and the look-up of paths among their files. No path leaves the tree, and none loops.
#include "host/system/heap_pages.h"
#include "kernel/core/world/file_tree.h"
#include "tests/fuzz/target.h"

namespace barecount::fuzz::paths_target {
namespace {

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

// A mutation breaks its entry's CRC, so other input is read as lines: a digit for the kind, a path, a tab and
// the bytes.
std::string archive_of(std::string_view lines) {
  if (lines.starts_with("barecount archive")) return std::string{lines};
  const std::string hash(64, '0');
  StringSink entries, archive;
  size_t count = 0;
  for (; !lines.empty(); ++count) {
    std::string_view line = take_until(lines, "\n").substr(0, 2 * kMaxPathBytes);
    const auto kind = static_cast<uint8_t>(line.empty() ? 0 : line.front());
    line.remove_prefix(line.empty() ? 0 : 1);
    const std::string_view path = take_until(line, "\t");
    put_archived(entries,
                 {static_cast<InputFile::Kind>(kind % 3), kind % 2 == 0, path, as_bytes(line), hash});
  }
  put_archive_start(archive, count);
  return archive.text + entries.text;
}

bool check(std::string_view lines) {
  const std::string input = archive_of(lines);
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
  const std::string lines =
      "0a/b/../c\t../../x\n4/usr/lib/\n5/lib\tusr/lib\n3/lib/libc.so\t/lib/../lib/./new\n2loop\t./loop/x";
  return {lines, archive_of(lines)};
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::paths_target
