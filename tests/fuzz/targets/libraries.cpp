// The search for a program's libraries, on a machine where the input is the program, the loader's cache, and
// every library. The search ends, and finds only files that it has read.
#include "host/selection/libraries.h"

#include "tests/fuzz/target.h"
#include "tests/kernel/elf_file.h"

namespace barecount::fuzz::libraries_target {
namespace {

constexpr uint64_t kAddress = 0x40'0000;

struct Machine final : LibrarySource {
  std::optional<std::string_view> file(const std::string& path) override {
    if (path.find("absent") != std::string::npos || path == "/etc/ld.so.preload") return std::nullopt;
    read.insert(path);
    return path == loader_path ? loader : input;
  }
  bool is_folder(const std::string& path) override { return path.ends_with("lib"); }

  std::string_view input, loader, loader_path;
  std::set<std::string> read;
};

bool check(std::string_view input) {
  const Result<Program> program = parse_program(as_bytes(input));
  if (!program.ok() || !program.value().is_dynamic()) return false;
  ElfFile loader;
  loader.header.e_type = ET_DYN;
  REQUIRE(loader.parse().ok());
  Machine machine;
  machine.input = input;
  machine.loader = loader.bytes;
  machine.loader_path = program.value().loader_path;
  LibrarySearch search{machine, {{"LD_LIBRARY_PATH", "absent;$ORIGIN/$LIB:"}}};
  return is_accepted([&] {
    search.add_program(program.value(), "/bin/program");
    search.add_modules({{InputFile::Kind::File, "module.so", "module.so"}});
    const auto first = std::ranges::find(search.files(), InputFile::Kind::File, &GivenFile::kind);
    REQUIRE(first != search.files().end() && first->path == machine.loader_path);
    for (const GivenFile& file : search.files())
      REQUIRE(file.kind != InputFile::Kind::File || machine.read.contains(file.path));
  });
}

Inputs seeds() {
  using namespace std::string_literals;
  constexpr uint64_t kTable = 0x200, kStrings = 0x280;
  ElfFile file;
  file.segments = {{PT_LOAD, PF_R, 0, kAddress, 0, 0x300, 0x300, 0x1000},
                   {PT_INTERP, PF_R, kStrings, 0, 0, 7, 7, 1},
                   {PT_DYNAMIC, PF_R, kTable, 0, 0, 0x50, 0x50, 8}};
  static_cast<void>(file.parse());
  const std::string table = packed(Elf64_Dyn{DT_STRTAB, {kAddress + kStrings}}, Elf64_Dyn{DT_NEEDED, {7}},
                                   Elf64_Dyn{DT_RPATH, {15}}, Elf64_Dyn{DT_NEEDED, {10}}, Elf64_Dyn{});
  const std::string strings = "/ld.so\0libc.so\0$ORIGIN/absent:/absent\0"s;
  file.bytes.replace(kTable, table.size(), table).replace(kStrings, strings.size(), strings);
  const std::string cache = "glibc-ld.so.cache1.1" + packed(1U) + std::string(24, '\0') +
                            packed(0x303U, 77U, 72U, 0U, uint64_t{0}) + "/opt/libc.so\0"s;
  return {file.bytes + cache};
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::libraries_target
