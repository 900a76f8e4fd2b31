// Gathers every file that a dynamic program's loader could load, and runs nothing. The loader's order of
// search is not repeated here: it gets each copy of a library, and chooses as it does under Linux.
#pragma once

#include <deque>
#include <set>

#include "host/selection/dynamic_section.h"
#include "host/selection/given_file.h"

namespace barecount {

class LibrarySource {
 public:
  // Nothing if it is no file that can be read. The bytes last as long as this object.
  virtual std::optional<std::string_view> file(const std::string& path) = 0;
  virtual bool is_folder(const std::string& path) = 0;

 protected:
  ~LibrarySource() = default;
};

class LibrarySearch {
 public:
  // `environment` is the program's, by name.
  LibrarySearch(LibrarySource& source, std::map<std::string, std::string> environment);

  // Once, before any module. `path` has no links in it. An InputError names what is missing.
  void add_program(const Program& program, const Path& path);
  // Named files that the program may load with dlopen. What they lack is passed over, since it may not.
  void add_modules(const std::vector<GivenFile>& modules);

  // With the links and folders on their way. The first file is the loader.
  const std::vector<GivenFile>& files() const { return files_; }

 private:
  struct Need {
    std::string name;
    std::string user;  // Empty unless the loader is sure to stop without it.
    bool is_found = false;
    size_t copies = 0, folders_searched = 0;
  };

  bool add_file(const std::string& path);
  bool add_way(const std::string& path, InputFile::Kind kind);
  void add_folder(const std::string& folder, unsigned depth = 0);
  void add_folders(std::string_view list, std::string_view separators, const Path& user);
  void add_needs(std::string_view list, std::string_view separators, const Path& user, bool is_certain);
  void add_needs_of(const Path& user, const DynamicSection& section, bool is_certain);
  std::vector<std::string> expansions_of(const std::string& text, const Path& user);
  void search();
  void search_for(Need& need);

  LibrarySource& source_;
  std::map<std::string, std::string> environment_;
  std::multimap<std::string, std::string> cache_;
  Width width_ = Width::Bits64;
  Path program_;
  bool is_musl_ = false, uses_program_path_ = false;
  std::vector<std::string> folders_;
  std::deque<Need> needs_;
  std::set<std::string> names_, provided_;  // Those in needs_; and each SONAME that was found.
  std::set<std::string> tried_folders_, steps_;
  std::set<std::pair<std::string, std::string>> places_;  // In the program's tree, and on this machine.
  std::vector<GivenFile> files_;
};

}  // namespace barecount
