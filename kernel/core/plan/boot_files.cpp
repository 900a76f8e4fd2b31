#include "kernel/core/plan/boot_files.h"

#include "kernel/core/plan/plan.h"

namespace barecount {
namespace {

// What Notepad and TextEdit make of the name plan.txt.
constexpr auto kMisnamedPlans = name_list("/plan.txt.txt", "/plan", "/plan.rtf", "/plan.txt.rtf");

Status add_module(auto& modules, const Module& module) {
  if (modules.try_push_back(module)) return Done{};
  return fail("the image has more than 4,096 programs of yours: remove some");
}

}  // namespace

// FAT keeps no letter case in short names.
const Module* Modules::find(std::string_view path) const {
  for (const Module& module : modules_) {
    if (equal_ignoring_case(module.path, path)) return &module;
  }
  return nullptr;
}

Result<std::string_view> Modules::plan() const {
  const Module* const module = find("plan.txt");
  if (!module) return fail("the image has no plan.txt: write it again with barecount image");
  return as_text(module->bytes);
}

Result<EventFile> Modules::event_file() const {
  const Module* const module = find(kEventFileName);
  const Result<EventFile> file =
      module ? EventFile::open(module->bytes) : fail(kEventFileName, " is missing");
  return file.ok() ? file : fail("the image's ", file.reason(), ": write it again with barecount image");
}

Result<Bytes> Modules::find_in_programs(std::string_view name) const {
  const auto path = Text<kMaxNameBytes + 16>::of(kProgramsFolder, name);
  if (const Module* const module = find(path)) return module->bytes;
  return fail("the image has no file ", path,
              ", or it did not fit in memory: copy it there, or correct the plan");
}

Result<Program> Modules::find_program(std::string_view name, Width widest) const {
  const Program program = TRY(parse_program(TRY(find_in_programs(name))));
  if (program.width <= widest) return program;
  const Result<Bytes> narrow = find_in_programs(Text<kMaxNameBytes + 8>::of(name, ".i386"));
  return narrow.ok() ? parse_program(narrow.value()) : program;
}

std::string_view without_grub_quoting(std::span<char> name) {
  size_t size = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '"') continue;
    if (name[at] == '\\' && at + 1 < name.size()) ++at;
    name[size++] = name[at];
  }
  return {name.data(), size};
}

bool is_plan_name(std::string_view path) {
  return equal_ignoring_case(path, "/plan.txt") || find_choice(kMisnamedPlans, path);
}

bool is_event_file_name(std::string_view path) {
  return path.starts_with('/') && equal_ignoring_case(path.substr(1), kEventFileName);
}

Status BootFiles::add(const BootFile& file) {
  return equal_ignoring_case(file.path, kArchivePath) ? add_archive(file.bytes) : add_one(file);
}

Status BootFiles::add_archive(std::span<char> archive) {
  while (const std::optional<BootFile> file = TRY(take_archived_file(archive))) TRY(add_one(*file));
  return Done{};
}

Status BootFiles::add_one(const BootFile& file) {
  const Bytes bytes = as_bytes({file.bytes.data(), file.bytes.size()});
  if (equal_ignoring_case(file.path, "/plan.txt")) {
    plan_ = file;
  } else if (find_choice(kMisnamedPlans, file.path)) {
    other_plan_ = file;
  } else if (is_event_file_name(file.path)) {
    return add_module(modules_, {kEventFileName, bytes});
  } else if (file.path.starts_with("/suites/")) {
    suite_ = file;
  } else if (file.path.starts_with("/results/")) {
    slot_ = BootFile{file.path.substr(1), file.bytes};
  } else if (file.path.starts_with(kSlotHeaderPrefix)) {
    if (!headers_.full()) headers_.push_back({file.path.substr(kSlotHeaderPrefix.size() + 1), bytes});
  } else if (file.path.starts_with(kProgramsFolder)) {
    return add_module(modules_, {file.path, bytes});
  }
  return Done{};
}

void BootFiles::warn(std::string_view warning) {
  if (warning_.empty()) put(warning_, warning);
}

// A suite from the menu still takes the settings for the whole boot from plan.txt: they describe the machine.
Status BootFiles::choose_plan() {
  if (plan_ && other_plan_)
    warn(Reason::of(other_plan_->path.substr(1),
                    " is not read, since there is a plan.txt: keep one of the two"));
  const std::optional<BootFile>& own = plan_ ? plan_ : other_plan_;
  Result<std::string_view> text =
      own ? plain_plan_text(own->bytes)
          : fail("the stick has no plan.txt: make one, with a line such as 'run loop'");
  if (text.ok()) settings_ = boot_settings_in(text.value());
  if (suite_) text = plain_plan_text(suite_->bytes);
  if (!text.ok()) return fail(text.reason());
  return add_module(modules_, {"plan.txt", as_bytes(text.value())});
}

}  // namespace barecount
