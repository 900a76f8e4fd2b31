#include "host/selection/job_inputs.h"

#include <fmt/core.h>

#include "host/selection/catalog.h"
#include "host/selection/libraries.h"
#include "host/system/heap_pages.h"
#include "host/system/strings.h"
#include "kernel/core/base/words.h"
#include "kernel/core/world/file_tree.h"

namespace barecount {
namespace {

std::vector<std::string> unquoted_words(std::string_view quoted) {
  std::vector<std::string> words;
  while (!quoted.empty()) {
    StringSink word;
    value_or_refuse(take_word(quoted, word));
    words.push_back(word.text);
  }
  return words;
}

std::string quoted_words(const std::vector<std::string>& words) {
  StringSink quoted;
  for (const std::string& word : words) {
    if (!quoted.text.empty()) put(quoted, ' ');
    put_word(quoted, word);
  }
  return quoted.text;
}

std::string variable_name(const std::string& variable) { return variable.substr(0, variable.find('=')); }

// Beside the plan, or in programs/ there as on a stick.
Path source_for_plan(const Path& plan_folder, const std::string& path) {
  std::error_code missing;
  if (exists(plan_folder / path, missing)) return plan_folder / path;
  return find_file(plan_folder / "programs", path).value_or(plan_folder / path);
}

// The files of this machine, each read once.
class HostFiles final : public LibrarySource {
 public:
  std::optional<std::string_view> file(const std::string& path) override {
    std::error_code missing;
    if (!is_regular_file(Path{path}, missing) || access(path.c_str(), R_OK) != 0) return std::nullopt;
    const auto [entry, is_new] = files_.try_emplace(real_path(path));
    if (is_new) entry->second = read_file(path, kMaxInputBytes);
    return entry->second;
  }

  bool is_folder(const std::string& path) override {
    std::error_code missing;
    return is_directory(Path{path}, missing);
  }

 private:
  std::map<Path, std::string> files_;
};

bool holds_loader(const Path& archive, std::string_view loader_path) {
  const std::string bytes = read_file(archive, 2 * kMaxInputBytes);
  return std::ranges::count(files_in_archive(archive, bytes), loader_path, &InputFile::path) != 0;
}

std::map<std::string, std::string> loader_variables(const std::vector<std::string>& environment,
                                                    bool inherits) {
  std::map<std::string, std::string> variables;
  for (const char* name : {"LD_LIBRARY_PATH", "LD_PRELOAD", "LD_AUDIT"}) {
    if (const char* const value = std::getenv(name); value && inherits) variables[name] = value;
  }
  for (const std::string& variable : environment)
    variables[variable_name(variable)] = variable.substr(variable.find('=') + 1);
  return variables;
}

std::span<const GivenFile> named_files_of(const JobInputs& inputs) {
  return inputs.named ? std::span{*inputs.named} : std::span<const GivenFile>{};
}

std::vector<GivenFile> modules_among(const JobInputs& inputs) {
  std::vector<GivenFile> modules;
  std::ranges::copy_if(named_files_of(inputs), std::back_inserter(modules), [](const GivenFile& file) {
    return file.kind != InputFile::Kind::Folder && file.is_named &&
           is_library_name(Path{file.path}.filename().native());
  });
  return modules;
}

// Above the working folder, relative and absolute paths share one tree: ../lib is /lib. So two files may
// meet.
void check_apart(const JobInputs& inputs, std::span<const GivenFile> libraries) {
  std::vector<InputFile> files;
  for (const auto list : {named_files_of(inputs), libraries}) {
    for (const GivenFile& file : list) {
      const bool is_link = file.kind == InputFile::Kind::Link;
      files.push_back(
          {file.kind, file.is_named, file.path, as_bytes(is_link ? file.target : file.source.native())});
    }
  }
  HeapPages pages;
  FileTree tree{pages};
  value_or_refuse(tree.fill({.files = files}));
  for (const InputFile& file : files) {
    if (file.kind != InputFile::Kind::File) continue;
    const FileNode* const node = tree.find(tree.first_working_folder(), file.path).node;
    if (!node || node->origin == &file) continue;
    const Path first = node->is_folder() ? "a folder" : as_text(node->given), second = as_text(file.bytes);
    if (!is_same_file(first, second))
      throw clash_error(first, second, as_string(FolderPath{*node->parent}, node->name));
  }
}

}  // namespace

std::vector<InputFile> files_in_archive(const Path& archive, std::string_view bytes) {
  ArchiveReader reader = value_or_refuse(ArchiveReader::open(as_bytes(bytes)), archive.string() + ": ");
  std::vector<InputFile> files;
  while (files.size() < reader.size())
    files.push_back(value_or_refuse(reader.next(), archive.string() + ": "));
  return files;
}

void check_found_under_linux(const JobInputs& inputs) {
  const auto refusal = [](const std::string& cause) {
    return InputError{fmt::format(
        "in Linux's world the program opens files by itself, and {}, or use --world image", cause)};
  };
  if (inputs.archives.size() > (inputs.named ? 1U : 0U) + (inputs.libraries ? 1U : 0U))
    throw refusal(
        fmt::format("would not find those in {}: name the files", inputs.archives.front().string()));
  for (const GivenFile& file : named_files_of(inputs)) {
    if (file.path == "/dev/stdin" || file.path.starts_with("/dev/fd/") ||
        file.path.starts_with("/proc/self/fd/"))
      throw refusal(fmt::format("has a {} of its own: name the file, give it with --stdin", file.path));
    if (file.kind == InputFile::Kind::File && !is_same_file(file.path, file.source))
      throw refusal(fmt::format("would not find {} at {}: start in the folder that has it",
                                file.source.string(), file.path));
  }
}

InputCollector::InputCollector(InputOptions options, std::function<Path()> folder, std::vector<Path>& read,
                               std::vector<std::string>& notes)
    : options_(std::move(options)), folder_(std::move(folder)), read_(read), notes_(notes) {
  value_or_refuse(check_environment(quoted_words(options_.environment)), "--env: ");
}

// Child processes read it, and to them /dev/stdin is another file. A file in /proc does not even know its
// size.
Path InputCollector::copy_of_standard_input(const std::string& name, const Path& source) {
  const auto [entry, is_new] = standard_inputs_.try_emplace(real_path(named_file(name, source).source));
  if (!is_new) return entry->second;
  const std::string bytes = read_file(source, kMaxInputBytes);
  const Path folder = folder_() / as_string("stdin", standard_inputs_.size());
  create_directory(folder);
  write_file(entry->second = folder / source.filename(), bytes);
  read_.push_back(source);
  return entry->second;
}

JobInputs InputCollector::inputs_for(const Path& program, std::string_view arguments, const Settings& planned,
                                     const Path& plan_folder) {
  JobInputs inputs;
  if (options_.standard_input || !planned.standard_input.empty()) {
    const std::string name =
        options_.standard_input ? *options_.standard_input : unquoted_words(planned.standard_input).front();
    inputs.standard_input = copy_of_standard_input(
        name, options_.standard_input ? Path{name} : source_for_plan(plan_folder, name));
  }

  // Of two values, the later holds.
  Environment environment, all = unquoted_words(planned.environment);
  all.insert(all.end(), options_.environment.begin(), options_.environment.end());
  std::map<std::string, size_t> places;
  for (const std::string& variable : all) {
    const size_t place = places.try_emplace(variable_name(variable), environment.size()).first->second;
    (place == environment.size() ? environment.emplace_back() : environment[place]) = variable;
  }
  inputs.environment = quoted_words(environment);
  value_or_refuse(check_environment(inputs.environment));

  std::vector<GivenFile> named;
  for (const std::string& path : unquoted_words(planned.files)) {
    const GivenFile file = named_file(path, source_for_plan(plan_folder, path));
    // A plan from a stick names the archives that an earlier command wrote.
    is_archive_name(path) ? inputs.archives.push_back(file.source) : named.push_back(file);
  }
  read_.insert(read_.end(), inputs.archives.begin(), inputs.archives.end());
  for (const std::string& path : options_.files) named.push_back(named_file(path, path));
  for (const std::string& argument : unquoted_words(arguments)) {
    if (const std::optional<GivenFile> file = file_behind_link(argument, named)) named.push_back(*file);
  }
  if (!named.empty()) {
    const Archive& archive = archive_of(named, false);
    inputs.archives.push_back(archive.path);
    inputs.named = archive.files;
  }
  const Libraries& libraries = libraries_for(program, inputs, environment);
  inputs.is_dynamic = libraries.is_dynamic;
  if (!libraries.files.empty()) {
    const Archive& archive = archive_of(libraries.files, true);
    inputs.archives.push_back(archive.path);
    inputs.libraries = archive.files;
  }
  return inputs;
}

const InputCollector::Archive& InputCollector::archive_of(const std::vector<GivenFile>& named,
                                                          bool is_for_loader) {
  const auto [entry, is_new] = archives_.try_emplace({named, is_for_loader});
  Archive& archive = entry->second;
  if (!is_new) return archive;
  archive.files =
      std::make_shared<const std::vector<GivenFile>>(is_for_loader ? named : list_named_files(named, notes_));
  archive.path =
      folder_() / as_string(is_for_loader ? "libraries" : "files", archives_.size(), kArchiveSuffix);
  write_archive(archive.path, *archive.files);
  for (const GivenFile& file : *archive.files) {
    if (file.kind == InputFile::Kind::File) read_.push_back(file.source);
  }
  return archive;
}

const InputCollector::Libraries& InputCollector::libraries_for(const Path& program_file,
                                                               const JobInputs& inputs,
                                                               const Environment& environment) {
  const auto [entry, is_new] = libraries_.try_emplace({program_file, inputs.archives, environment});
  Libraries& libraries = entry->second;
  if (!is_new) return libraries;
  HostFiles host_files;
  const Program program =
      value_or_refuse(parse_program(as_bytes(host_files.file(program_file).value_or(""))));
  libraries.is_dynamic = program.is_dynamic();
  bool has_loader = false;
  for (const Path& archive :
       std::span{inputs.archives}.first(inputs.archives.size() - (inputs.named ? 1 : 0)))
    has_loader |= holds_loader(archive, program.loader_path);
  if (program.is_dynamic() && !has_loader) {
    LibrarySearch search{host_files, loader_variables(environment, options_.for_linux_world)};
    try {
      search.add_program(program, real_path(program_file));
    } catch (const InputError& error) {
      // Linux's loader may know better.
      if (!options_.for_linux_world)
        throw InputError{fmt::format("{}: {}", program_file.string(), error.what())};
    }
    search.add_modules(modules_among(inputs));
    libraries.files = search.files();
  }
  if (!inputs.archives.empty() || !libraries.files.empty()) check_apart(inputs, libraries.files);
  return libraries;
}

}  // namespace barecount
