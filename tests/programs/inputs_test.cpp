// A program finds the input, files and libraries that it finds natively, or the report says what differs.
#include "host/selection/job_inputs.h"
#include "tests/programs/program_world.h"

namespace barecount::testing {
namespace {

class NativeInputs : public ProgramWorld {
 protected:
  // `line` follows the command's name.
  Finished in_shell(const std::string& line) const {
    return run_to_end({{"sh", "-c", "\"$0\" " + line, command_path()}, {}, folder_.path()}, kTimeLimit);
  }
  Results stored(const Finished& run, const Path& file) const {
    return {run, parse_json_lines(read_text(folder_ / file))};
  }
};

TEST_F(NativeInputs, ComeFromTheCommandsOwnDescriptors) {
  const std::string selection = " /dev/fd/3 3</usr/bin/cat --stdin /dev/stdin <given/book ",
                    book = read_text(folder_ / "given/book");
  ASSERT_EQ(in_shell("image" + selection + "-e instructions -r 1 -o stick.img").status, 0);
  EXPECT_EQ(run_on("ideal", {"--image", folder_ / "stick.img"}).only("program").text("output"), book);
  for (const std::string verb :
       {"run --cpu ideal --firmware bios -e instructions -r 1", "linux --world image -e page-faults",
        "linux --world linux -e page-faults"}) {
    const Finished run = in_shell(verb + selection + "-o out.jsonl");
    EXPECT_EQ(stored(run, "out.jsonl").only("program").text("output"), book) << verb << run.errors;
  }
}

TEST_F(NativeInputs, MayLieInProcWhereAFileHasNoSize) {
  const Results run = in_runner({"/usr/bin/cat", "--stdin", "/proc/version", "--file", "/proc/filesystems",
                                 "--", "-", "/proc/filesystems"});
  EXPECT_EQ(run.program("cat").text("output"), under_linux("/usr/bin/cat /proc/version /proc/filesystems"));
}

// Each copy of the library returns its own folder's name.
TEST_F(NativeInputs, HaveTheCopyOfALibraryThatTheLoaderTakes) {
  for (const std::string folder : {".", "old", "new", "bin/lib/x86_64-linux-gnu", "bin/lib64", "tuned",
                                   "tuned/glibc-hwcaps/x86-64-v2"}) {
    create_directories(folder_ / folder);
    compile(folder_ / folder / "libwhich.so", {kCrossGcc, "-shared", "-fPIC", "-Wl,-soname,libwhich.so"},
            "const char* which() { return \"" + folder + "\"; }");
  }
  const auto link = [&](const std::string& name, const std::string& search) {
    compile(folder_ / "bin" / name,
            {kCrossGcc, "-L", folder_.path(), "-Wl,--no-as-needed," + search, "-lwhich"},
            "#include <stdio.h>\nconst char* which();\nint main() { puts(which()); }");
  };
  link("runpath", "--enable-new-dtags,-rpath,$ORIGIN/../old");
  link("rpath", "--disable-new-dtags,-rpath,$ORIGIN/../old");
  link("token", "--enable-new-dtags,-rpath,$ORIGIN/$LIB:$ORIGIN/../old");
  create_symlink("new", folder_ / "linked");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"runpath", "LD_LIBRARY_PATH=none"},       {"runpath", "LD_LIBRARY_PATH=none:"},
      {"runpath", "LD_LIBRARY_PATH=none;new"},   {"runpath", "LD_LIBRARY_PATH=$ORIGIN/../new"},
      {"runpath", "LD_LIBRARY_PATH=tuned"},      {"runpath", "LD_LIBRARY_PATH=linked:new"},
      {"runpath", "LD_PRELOAD=new/libwhich.so"}, {"rpath", "LD_LIBRARY_PATH=new"},
      {"token", "LD_LIBRARY_PATH=none"}};
  std::string plan = "samples 1\n";
  for (size_t index = 0; index < cases.size(); ++index)
    plan += as_string("env ", cases[index].second, "\nrun bin/", cases[index].first, " as case", index, '\n');
  write_file(folder_ / "all.plan", plan);
  const Results run = on_image({"all.plan"});
  for (size_t index = 0; index < cases.size(); ++index) {
    const auto& [name, variable] = cases[index];
    const Record program = run.program(as_string("case", index));
    const std::string taken = under_linux(shell_quoted({variable, "bin/" + name}));
    EXPECT_EQ(program.text("output"), taken) << variable;
    EXPECT_FALSE(program.has("missing_files")) << variable << program.text("missing_files");
    // The record has that copy, and no other.
    const Path copy = folder_ / trim(taken) / "libwhich.so";
    const std::string libraries = program.text("libraries");
    EXPECT_TRUE(has(libraries, run_to_end({{"sha256sum", copy}}, kTimeLimit).output.substr(0, 64)));
    EXPECT_EQ(libraries.find("libwhich"), libraries.rfind("libwhich")) << libraries;
  }
}

TEST_F(NativeInputs, KeepTheirTimesAndPermissions) {
  ASSERT_EQ(run_to_end({{"touch", "-d", "@1234567890.5", folder_ / "given/book"}}).status, 0);
  permissions(folder_ / "given/book", std::filesystem::perms{0751});
  const Results run = on_image({"/usr/bin/stat", "--file", "given", "--", "-c", "%.1Y %a", "given/book"});
  EXPECT_EQ(run.program("stat").text("output"), "1234567890.5 751\n");
}

// Python compiles a module anew unless its .pyc file names the source's time.
TEST_F(NativeInputs, LetPythonUseItsCompiledModules) {
  SKIP_UNLESS_FULL();
  const std::string modules{
      trim(under_linux("/usr/bin/python3 -c 'import os; print(os.path.dirname(os.__file__))'"))};
  Words selection{"/usr/bin/python3",      "-r",     "1",     "--env",
                  "PYTHONHASHSEED=0",      "--file", modules, "--file",
                  "/usr/lib/locale/C.utf8"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator{modules}) {
    if (entry.is_symlink() && entry.exists())
      selection.insert(selection.end(), {"--file", canonical(entry.path())});
  }
  selection.insert(selection.end(), {"--", "-S", "-c", "import json"});
  const std::string log = under_linux(
      "PYTHONHASHSEED=0 /usr/bin/valgrind --tool=exp-bbv --instr-count-only=yes /usr/bin/python3 -S -c "
      "'import json'");
  const std::string_view label = "Total instructions: ";
  ASSERT_TRUE(has(log, std::string{label}));
  const double expected = std::stod(log.substr(log.find(label) + label.size()));
  const int64_t counted = on_image(selection).count("python3", "instructions").numbers("samples").front();
  EXPECT_NEAR(static_cast<double>(counted), expected, 0.05 * expected);
}

TEST_F(NativeInputs, AreReachedThroughLinksAsUnderLinux) {
  create_directories(folder_ / "real/in");
  create_symlink("real/in", folder_ / "lk");
  write_file(folder_ / "f", "beside the link\n");
  write_file(folder_ / "real/f", "beside its target\n");
  write_file(folder_ / "real/g", "named through it\n");
  const std::string expected = under_linux("/usr/bin/cat lk/../f f lk/../g");
  EXPECT_EQ(in_runner({"/usr/bin/cat", "--file", "lk", "--file", "f", "--file", "lk/../g", "--", "lk/../f",
                       "f", "lk/../g"})
                .program("cat")
                .text("output"),
            expected);
  // A plan's paths start at its own folder.
  write_file(folder_ / "p.plan", "file lk f lk/../g\nrun /usr/bin/cat as cat -- lk/../f f lk/../g\n");
  EXPECT_EQ(results_of("linux", {folder_ / "p.plan", "-e", "page-faults", "--world", "image"})
                .program("cat")
                .text("output"),
            expected);
}

TEST_F(NativeInputs, AreRefusedOnceDamagedInAnImage) {
  ASSERT_EQ(barecount({"image", "/usr/bin/cat", "--file", "given", "-o", "stick.img", "--", "given/book"},
                      folder_.path())
                .status,
            0);
  std::string image = read_file(folder_ / "stick.img", uint64_t{1} << 30);
  const std::string_view text = "one line\nand another\n";
  for (size_t at = 0; (at = image.find(text, at)) != std::string::npos;) image[at] = 'O';
  write_file(folder_ / "stick.img", image);
  const Results run = run_on("ideal", {"--image", folder_ / "stick.img"});
  EXPECT_TRUE(has(run.output + run.errors, "the archive is damaged"));
  for (const Record& count : run.all("count")) EXPECT_EQ(count.text("status"), "failed");
}

TEST_F(NativeInputs, ThatAreMissingAreNamedWholeAndForAShell) {
  const std::string long_path = std::string(200, 'd') + '/' + std::string(200, 'f');
  const Results run = in_runner({"/usr/bin/cat", "--", long_path, "a;echo b", "it's", "two\nlines"});
  EXPECT_TRUE(has(run.output, "did not find " + long_path + R"(, 'a;echo b', 'it'\''s', $'two\012lines')"));
}

TEST_F(NativeInputs, HashAsTheyDidInTheRelease) {
  const Path stick = "tests/released/af98ba1/stick";
  const std::string archive = read_text(stick / "3-files1.archive");
  for (const InputFile& file : files_in_archive("released", archive)) {
    const Path path = folder_ / file.path;
    if (file.kind == InputFile::Kind::Folder) create_directory(path);
    if (file.kind == InputFile::Kind::Link) create_symlink(as_text(file.bytes), path);
    if (file.kind == InputFile::Kind::File) write_file(path, as_text(file.bytes));
  }
  const Results run = in_runner({absolute(stick / "1-inputs.elf"), "--stdin", absolute(stick / "2-seven.in"),
                                 "--file", "data", "--env", "WORD=abc", "--", "data/thirty"});
  const Results released{{}, parse_json_lines(read_text("tests/released/af98ba1/arguments.jsonl"))};
  EXPECT_EQ(run.only("count").text("inputs"), released.all("count").front().text("inputs"));
}

}  // namespace
}  // namespace barecount::testing
