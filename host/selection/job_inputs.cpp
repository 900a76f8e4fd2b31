#include "host/selection/job_inputs.h"

#include <fmt/core.h>

#include "host/selection/catalog.h"
#include "host/selection/libraries.h"
#include "host/system/strings.h"
#include "kernel/core/base/words.h"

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
class HostFiles {
 public:
  std::optional<std::string_view> operator()(const std::string& path) {
    std::error_code missing;
    if (!is_regular_file(Path{path}, missing) || access(path.c_str(), R_OK) != 0) return std::nullopt;
    const auto [file, is_new] = files_.try_emplace(path);
    if (is_new) file->second = read_file(path, kMaxInputBytes);
    return file->second;
  }

 private:
  std::map<std::string, std::string> files_;
};

bool holds_loader(const Path& archive, std::string_view loader_path) {
  const std::string bytes = read_file(archive, 2 * kMaxInputBytes);
  ArchiveReader reader = value_or_refuse(ArchiveReader::open(as_bytes(bytes)), archive.string() + ": ");
  bool found = false;
  for (size_t index = 0; index < reader.size(); ++index)
    found |= value_or_refuse(reader.next(), archive.string() + ": ").path == loader_path;
  return found;
}

}  // namespace

InputCollector::InputCollector(InputOptions options, std::function<Path()> folder, std::vector<Path>& read)
    : options_(std::move(options)), folder_(std::move(folder)), read_(read) {
  value_or_refuse(check_environment(quoted_words(options_.environment)), "--env: ");
}

JobInputs InputCollector::inputs_for(const Path& program, const Settings& planned, const Path& plan_folder) {
  JobInputs inputs;
  if (options_.standard_input || !planned.standard_input.empty()) {
    const std::string name =
        options_.standard_input ? *options_.standard_input : unquoted_words(planned.standard_input).front();
    inputs.standard_input =
        named_file(name, options_.standard_input ? Path{name} : source_for_plan(plan_folder, name)).source;
    open_input(inputs.standard_input);
    if (file_size(inputs.standard_input) > kMaxInputBytes)
      throw InputError{fmt::format("{} is too large: the limit is {} MiB", name, kMaxInputBytes >> 20)};
    read_.push_back(inputs.standard_input);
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
  if (!named.empty()) {
    const Archive& archive = archive_of(named, false);
    inputs.archives.push_back(archive.path);
    inputs.named = archive.files;
  }
  if (const auto& libraries = libraries_for(program, inputs, environment); !libraries.empty()) {
    const Archive& archive = archive_of(libraries, true);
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
      std::make_shared<const std::vector<GivenFile>>(is_for_loader ? named : list_named_files(named));
  archive.path =
      folder_() / as_string(is_for_loader ? "libraries" : "files", archives_.size(), kArchiveSuffix);
  write_archive(archive.path, *archive.files, is_for_loader);
  for (const GivenFile& file : *archive.files) {
    if (file.kind == InputFile::Kind::File) read_.push_back(file.source);
  }
  return archive;
}

const std::vector<GivenFile>& InputCollector::libraries_for(const Path& program_file, const JobInputs& inputs,
                                                            const Environment& environment) {
  const auto [entry, is_new] = libraries_.try_emplace({program_file, inputs.archives, environment});
  std::vector<GivenFile>& libraries = entry->second;
  if (!is_new) return libraries;
  HostFiles host_files;
  const Program program = value_or_refuse(parse_program(as_bytes(host_files(program_file).value_or(""))));
  bool has_loader = false;
  for (const Path& archive :
       std::span{inputs.archives}.first(inputs.archives.size() - (inputs.named ? 1 : 0)))
    has_loader |= holds_loader(archive, program.loader_path);
  if (!program.is_dynamic() || has_loader) return libraries;

  std::map<std::string, std::string> variables;
  for (const char* name : {"LD_LIBRARY_PATH", "LD_PRELOAD"}) {
    if (const char* const value = std::getenv(name); value && options_.for_linux_world)
      variables[name] = value;
  }
  for (const std::string& variable : environment)
    variables[variable_name(variable)] = variable.substr(variable.find('=') + 1);
  LibrarySearch search{std::ref(host_files), variables};
  try {
    search.add_program(program, canonical(program_file));
  } catch (const InputError& error) {
    // Linux's loader may know better.
    if (!options_.for_linux_world)
      throw InputError{fmt::format("{}: {}", program_file.string(), error.what())};
  }
  for (const GivenFile& file : inputs.named ? std::span{*inputs.named} : std::span<const GivenFile>{}) {
    if (file.kind == InputFile::Kind::File &&
        Path{file.path}.filename().native().find(".so") != std::string::npos)
      search.add_module(read_file(file.source, kMaxInputBytes), file.path);
  }
  for (const std::string& path : search.paths()) libraries.push_back({InputFile::Kind::File, path, path});
  if (search.needs_program_path())
    libraries.push_back({InputFile::Kind::Link, "/proc/self/exe", canonical(program_file)});
  return libraries;
}

}  // namespace barecount
