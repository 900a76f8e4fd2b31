// Every command that writes a file, against all that can go wrong with the file.
#include <fcntl.h>
#include <sys/stat.h>

#include "tests/host/logs.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

using std::filesystem::perms;

class Output : public ::testing::Test {
 protected:
  Output() {
    write_file(folder / "a.log", whole_log());
    write_file(folder / "b.csv", "benchmark,event,value\nloop,instructions,2000009\n");
    write_file(folder / "qemu", "#!/bin/sh\ncat a.log\n");
    permissions(folder / "qemu", perms::owner_all);
  }

  // Each ends in its flag for the file.
  static std::vector<Words> text_writers() {
    return {{"run", "loop", "--cpu", "ideal", "--qemu", "./qemu", "-o"},
            {"linux", "empty", "-e", "page-faults", "-o"},
            {"read", "a.log", "-o"},
            {"compare", "a.log", "b.csv", "-o"},
            {"compare", "a.log", "b.csv", "--html"}};
  }

  static std::vector<Words> writers() {
    std::vector<Words> all = text_writers();
    all.push_back({"image", "-o"});
    return all;
  }

  Finished write(Words words, const std::string& file, Words launcher = {}) {
    words.push_back(file);
    launcher.push_back(command_path());
    launcher.insert(launcher.end(), words.begin(), words.end());
    return run_to_end({launcher, {"TMPDIR=" + temporary.path().string()}, folder.path()}, kTimeLimit);
  }

  static Words with_room_for(int bytes) { return {"prlimit", fmt::format("--fsize={}", bytes)}; }

  // Beyond the three that each test starts with.
  long files() const { return std::distance(std::filesystem::directory_iterator{folder.path()}, {}) - 3; }

  TemporaryFolder folder, temporary;
};

TEST_F(Output, ASecondWriterIsRefused) {
  write_file(folder / "a.log", log_of({kMachine, kExactCount, kProgress}));
  write_file(folder / "qemu", "#!/bin/sh\ncat a.log\nexec sleep 600\n");
  write_file(folder / "out", "older results");
  create_symlink("out", folder / "link");
  Process first{{{command_path(), "run", "loop", "--cpu", "ideal", "--qemu", "./qemu", "-o", "out"},
                 {"TMPDIR=" + temporary.path().string()},
                 folder.path()}};
  for (std::string table; !has(table, "exact");) {
    const std::string more = first.read(Clock::now() + kTimeLimit).value_or("");
    ASSERT_NE(more, "") << first.errors();
    table += more;
  }
  for (const Words& writer : writers()) {
    for (const char* name : {"out", "link"})
      EXPECT_TRUE(is_refusal(write(writer, name), "another process is writing it")) << writer.front();
  }
  EXPECT_EQ(parse_json_lines(read_text(folder / "out")).size(), 2U);
}

TEST_F(Output, AFullDiskLeavesTheOldFileOrNone) {
  for (const Words& writer : writers()) {
    write_file(folder / "out", "old");
    for (const char* name : {"out", "new"}) {
      const Finished full = write(writer, name, with_room_for(60));
      EXPECT_EQ(full.status, 1) << writer.front();
      EXPECT_TRUE(has(full.errors, "File too large"));
    }
    EXPECT_EQ(read_text(folder / "out"), "old");
    EXPECT_EQ(files(), 1);
    EXPECT_TRUE(is_empty(temporary.path()));
  }
  EXPECT_TRUE(has(write({"image", "-o"}, "out", with_room_for(30 << 20)).errors, "File too large"));
  EXPECT_EQ(read_text(folder / "out"), "old");
}

TEST_F(Output, AFullDiskCutsNoRecord) {
  ASSERT_EQ(write({"read", "a.log", "-o"}, "whole").status, 0);
  const std::string whole = read_text(folder / "whole");
  const Words almost = with_room_for(static_cast<int>(whole.size()) - 5);
  write_file(folder / "out", "old");
  EXPECT_EQ(write({"read", "a.log", "-o"}, "out", almost).status, 1);
  EXPECT_EQ(read_text(folder / "out"), "old");
  EXPECT_EQ(write({"read", "a.log", "-o"}, "new", almost).status, 1);
  EXPECT_EQ(parse_json_lines(read_text(folder / "new")).size(), 3U);  // All but `end`.
}

TEST_F(Output, AFailedExportCanBeTriedAgain) {
  EXPECT_TRUE(has(write({"export", "loop", "-o"}, "bench", with_room_for(60)).errors, "File too large"));
  EXPECT_TRUE(is_empty(folder / "bench"));
  EXPECT_EQ(write({"export", "loop", "-o"}, "bench").status, 0);
  EXPECT_TRUE(read_text(folder / "bench/loop") == read_text(built_file("programs/loop")));
  EXPECT_EQ(access((folder / "bench/loop").c_str(), X_OK), 0);
}

TEST_F(Output, AReadOnlyFileIsRefusedEvenToRoot) {
  write_file(folder / "out", "old");
  permissions(folder / "out", perms::owner_read);
  for (const Words& writer : writers()) EXPECT_TRUE(is_refusal(write(writer, "out"), "read-only"));
  EXPECT_EQ(read_text(folder / "out"), "old");
}

TEST_F(Output, ALinkAndTheFilesModeStay) {
  create_symlink("out", folder / "link");
  for (const Words& writer : writers()) {
    write_file(folder / "out", "old");
    permissions(folder / "out", perms{0640});
    EXPECT_EQ(write(writer, "link").status, 0) << writer.front();
    EXPECT_TRUE(is_symlink(folder / "link"));
    EXPECT_GT(file_size(folder / "out"), 3U);
    EXPECT_EQ(status(folder / "out").permissions(), perms{0640});
    EXPECT_EQ(files(), 2);
  }
}

TEST_F(Output, DevicesAndPipesAreWrittenInPlace) {
  ASSERT_EQ(mkfifo((folder / "fifo").c_str(), 0600), 0);
  const Descriptor reader{open((folder / "fifo").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  for (const Words& writer : text_writers()) {
    ASSERT_EQ(write(writer, "fifo").status, 0) << writer.front();
    EXPECT_TRUE(has(read_some(reader, "the FIFO"), writer.back() == "-o" ? "{\"" : "<html"));
    EXPECT_TRUE(is_fifo(folder / "fifo"));
    const Finished full = write(writer, "/dev/full");
    EXPECT_EQ(full.status, 1);
    EXPECT_TRUE(has(full.errors, "cannot write /dev/full: No space left on device"));
  }
}

TEST_F(Output, StandardOutputKeepsWhatTheShellAppendsTo) {
  for (const char* name : {"-", "/dev/stdout", "/dev/fd/1", "out"}) {
    write_file(folder / "out", std::string{kEnd} + '\n');
    EXPECT_EQ(write({"read", "a.log", "-o"}, name, {"sh", "-c", R"("$@" >>out)", "sh"}).status, 0);
    EXPECT_EQ(parse_json_lines(read_text(folder / "out")).size(), 1U + 4U) << name;
  }
}

TEST_F(Output, SavedResultsSurviveEveryWriter) {
  ASSERT_EQ(write({"image", "-o"}, "s.img").status, 0);
  ASSERT_EQ(write({"image", "-o"}, "s.img").status, 0);
  EXPECT_EQ(files(), 1);
  for (const char* kept : {"s.saved-1.img", "s.saved-2.img"}) {
    const Words copy{
        "mcopy", "-o", "-i", folder / "s.img@@1M", "tests/stick/format1.slot", "::/results/slot02.txt"};
    ASSERT_EQ(run_to_end({copy}, kTimeLimit).status, 0);
    for (const Words& writer : text_writers())
      EXPECT_TRUE(is_refusal(write(writer, "s.img"), "saved results"));
    const Finished again = write({"image", "-o"}, "s.img");
    EXPECT_EQ(again.status, 0);
    EXPECT_TRUE(has(again.errors, kept));
    expect_samples(results_of("read", {folder / kept}).count("loop", "instructions"), 2'000'004);
    EXPECT_TRUE(is_refusal(write({"read"}, "s.img"), "no results yet"));
  }
}

TEST_F(Output, AMissingTemporaryFolderIsNamed) {
  for (const Words& writer : {writers()[0], writers()[1], writers().back(), {"run", "--asm", "nop", "-o"}}) {
    EXPECT_TRUE(is_refusal(write(writer, "out", {"env", "TMPDIR=absent"}),
                           "absent: No such file or directory; set TMPDIR"));
  }
  EXPECT_EQ(files(), 0);
}

}  // namespace
}  // namespace barecount::testing
