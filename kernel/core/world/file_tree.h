// The files that a program sees: those that it was given, which are read-only, and those that it makes. Each
// sample builds the tree anew. A failure is a negative errno, as Linux would return it.
#pragma once

#include "kernel/core/program/inputs.h"
#include "kernel/core/world/scratch.h"

namespace barecount {

inline constexpr size_t kMaxScratchFiles = 100'000;
inline constexpr unsigned kMostLinks = 40;  // Linux's MAXSYMLINKS
inline constexpr std::string_view kWorkingFolder = "/cwd";

using FileName = Text<kMaxFileNameBytes>;

struct FileLock;

struct FileNode {
  // Output is the pipe behind standard output and standard error.
  enum class Kind : uint8_t { File, Folder, Link, Null, Zero, Random, Output };

  Kind kind = Kind::File;
  bool is_scratch = false, is_removed = false;
  bool is_complete = false;  // A folder that holds all that it would under Linux.
  uint16_t permissions = 0;
  uint32_t inode = 0;
  uint32_t users = 0;  // Its name, open files, mappings, and the nodes whose parent it is.
  uint32_t subfolders = 0;
  uint64_t size = 0;
  FileTime accessed, modified;
  const InputFile* origin = nullptr;
  FileLock* locks = nullptr;
  Bytes given;
  ScratchPages written;
  FileName name;
  FileNode* parent = nullptr;
  // A folder's entries are a treap, ordered by name.
  FileNode *entries = nullptr, *lower = nullptr, *higher = nullptr;

  bool is_folder() const { return kind == Kind::Folder; }
  FileNode* entry(std::string_view wanted) const;
  FileNode* entry_after(std::string_view last) const;
  // Some of the bytes from `offset` on. Empty at the end of the file.
  Bytes at(uint64_t offset) const;
};

// Prints from the program's first working folder if it lies in there, as the user would name it.
struct FolderPath {
  const FileNode& folder;
};
void put(Sink& sink, FolderPath path);

// Where a path leads.
struct Location {
  int error = 0;
  FileNode* folder = nullptr;  // With ENOENT, the one that lacks a folder on the way.
  std::string_view name = {};
  FileNode* node = nullptr;  // Null if the folder has no such name.
  bool must_be_folder = false;

  // For a call that needs the node.
  int error_or_missing() const;
};

class FileTree {
 public:
  explicit FileTree(PagePool& pool) : nodes_(pool), scratch_(pool) {}
  FileTree(const FileTree&) = delete;

  // Once, before all else. `inputs` must outlive the tree. Of two files at one path, the first stays.
  Status fill(const Inputs& inputs);
  FileNode& first_working_folder() const { return *working_folder_; }
  FileNode& standard_input() { return standard_input_; }
  FileNode& output() { return output_; }
  // The time of a change. It is later than that of each given file, as under Linux.
  FileTime now() const;
  void set_clock(uint64_t milliseconds) { milliseconds_ = milliseconds; }

  // The name points into `path`, or into a link.
  Location find(FileNode& start, std::string_view path, bool follows_last_link = true);

  // Sets place.node.
  int create(Location& place, FileNode::Kind kind, uint32_t permissions);
  int remove(FileNode& node);
  int rename(FileNode& node, const Location& target);
  int64_t write(FileNode& file, uint64_t offset, Bytes bytes);
  int resize(FileNode& file, uint64_t size);

  // A node that was removed goes with its last user.
  static FileNode& hold(FileNode& node);
  void release(FileNode& node);

 private:
  Location walk(FileNode* folder, std::string_view path, bool follows_last_link, unsigned& links_left);
  FileNode* add(FileNode& folder, std::string_view name, FileNode::Kind kind);
  Result<FileNode*> add_entry(FileNode& folder, std::string_view name, FileNode::Kind kind, Bytes bytes = {});
  Result<FileNode*> add_path(FileNode* folder, std::string_view path, FileNode::Kind kind,
                             unsigned& links_left);
  Status add_given(const InputFile& file);

  Slab<FileNode> nodes_;
  ScratchSpace scratch_;
  FileNode root_, standard_input_, output_;
  FileNode* working_folder_ = &root_;
  uint32_t last_inode_ = 0;
  size_t scratch_files_ = 0;
  int64_t first_second_ = kClockStartSeconds;
  uint64_t milliseconds_ = 0;
};

}  // namespace barecount
