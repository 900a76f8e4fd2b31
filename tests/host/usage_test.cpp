#include <elf.h>

#include "tests/support/assemble.h"
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

class Usage : public ::testing::Test {
 protected:
  Finished command(const Words& words) { return barecount(words, folder.path()); }

  TemporaryFolder folder;
};

TEST_F(Usage, RefusesBadOptionsInOneLine) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "name a command"},
      {{"walk"}, "walk"},
      {{"run", "--fast"}, "--fast"},
      {{"run", "lop"}, "barecount list"},
      {{"run", "no/such"}, "No such file"},
      {{"run", "."}, "folder"},
      {{"run", "/dev/null"}, "regular file"},
      {{"run", "-e", "instrucions"}, "instructions"},
      {{"run", "-r", "0"}, "from 1 to 100000"},
      {{"run", "-r", "-1"}, "from 1 to 100000"},
      {{"run", "-r", "1,000"}, "1,000"},
      {{"run", "--timeout", "soon"}, "soon"},
      {{"run", "--core", "big"}, "big"},
      {{"run", "--cpu", "z80"}, "z80"},
      {{"run", "--cpu", "zen4", "--accel", "kvm"}, "--accel kvm"},
      {{"run", "--accel", "tcg"}, "auto, kvm, model or kvm-on-model"},
      {{"run", "--cpu", "k7", "--firmware", "uefi"}, "long mode"},
      {{"run", "--cpu", "ideal", "--qemu", "no-such-qemu"}, "no-such-qemu"},
      {{"run", "-o", "no/such/file"}, "no/such/file"},
      {{"run", "quick", "--", "x"}, "need a program"},
      {{"run", "--image", "a.img", "-r", "1"}, "--image"},
      {{"run", "--image", "a.img"}, "No such file"},
      {{"run", "--image", built_file("kernel64.elf")}, "not a barecount image"},
      {{"image"}, "--output"},
      {{"image", "-o", "/dev/null"}, "regular file"},
      {{"image", "-o", "no/such/file"}, "no/such"},
      {{"image", "--format", "floppy", "-o", "a"}, "iso, efi, netboot"},
      {{"run", "--label", " "}, "--label: a label is a name"},
      {{"read"}, "source"},
      {{"read", "absent.log"}, "absent.log"},
      {{"list", "things"}, "benchmarks, suites"},
      {{"list", "cpus", "--cpu", "k7"}, "list events"}};
  for (const auto& [words, cause] : cases)
    EXPECT_TRUE(is_refusal(command(words), cause)) << shell_quoted(words);
  EXPECT_TRUE(is_empty(folder.path()));
}

TEST_F(Usage, RefusesBadProgramsAndPlans) {
  const std::string good = read_text(assemble(folder / "good", 64, "EXIT 0\nsection .data\ndd 1"));
  std::string arm = good, overlapping = good;
  arm[offsetof(Elf64_Ehdr, e_machine)] = static_cast<char>(EM_AARCH64);
  const size_t first = sizeof(Elf64_Ehdr) + offsetof(Elf64_Phdr, p_vaddr);
  overlapping.replace(first + 2 * sizeof(Elf64_Phdr), 8, good.substr(first, 8));
  const std::vector<std::array<std::string, 3>> cases{
      {"empty.elf", "", "empty"},
      {"script", "#!/bin/sh\n", "not an ELF file"},
      {"short", good.substr(0, 100), "truncated"},
      {"arm", arm, "not an x86"},
      {"overlapping", overlapping, "overlap:"},
      {"a.plan", "run loop\n\nsample 3\n", "a.plan, line 3: unknown keyword"},
      {"b.plan", "run absent\n", "b.plan, line 1: there is no program 'absent'"},
      {"c.plan", "# Nothing yet\n", "runs nothing"}};
  for (const auto& [name, bytes, cause] : cases) {
    write_file(folder / name, bytes);
    EXPECT_TRUE(is_refusal(command({"run", "loop", name}), cause));
    EXPECT_TRUE(is_refusal(command({"image", name, "-o", "a.img"}), cause));
  }
  EXPECT_FALSE(exists(folder / "a.img"));
}

TEST_F(Usage, RefusesATruncatedImage) {
  ASSERT_EQ(command({"image", "-o", "a.img"}).status, 0);
  resize_file(folder / "a.img", 2 << 20);
  EXPECT_TRUE(is_refusal(command({"run", "--image", "a.img"}), "truncated"));
}

TEST_F(Usage, NeverOverwritesAnInputOrLosesAnOlderResult) {
  const std::string program = read_text(assemble(folder / "p", 64, "EXIT 0"));
  create_symlink("p", folder / "link");
  for (const char* verb : {"run", "image", "read"}) {
    EXPECT_TRUE(is_refusal(command({verb, "p", "-o", "link"}), "overwrite"));
    write_file(folder / "old", "kept");
    EXPECT_EQ(command({verb, "absent", "-o", "old"}).status, 2);
    EXPECT_EQ(read_text(folder / "old"), "kept");
  }
  write_file(folder / "events", "C4.00 ALL_BRANCHES\n");
  EXPECT_TRUE(is_refusal(command({"run", "-e", "loads,@events", "-o", "events"}), "overwrite"));
  EXPECT_EQ(command({"read", "p", "-o", "old"}).status, 2);
  EXPECT_EQ(read_text(folder / "old"), "kept");
  EXPECT_TRUE(read_text(folder / "p") == program);
}

TEST_F(Usage, PrintsACommandThatAShellTakesWordForWord) {
  write_file(folder / "my qemu", "#!/bin/sh\nprintf '<%s>' \"$@\"\n");
  permissions(folder / "my qemu", std::filesystem::perms::owner_all);
  ASSERT_EQ(command({"image", "-o", "a,b.img"}).status, 0);
  const Finished printed =
      command({"run", "--image", "a,b.img", "--accel", "kvm", "--qemu", folder / "my qemu", "--qemu-arg",
               "-name", "--qemu-arg", "it's $HOME", "--print-command"});
  ASSERT_EQ(printed.status, 0) << printed.errors;
  const std::string words = run_to_end({{"sh", "-c", printed.output}}, kTimeLimit).output;
  for (const char* part : {"<-nic><none>", "<-accel><kvm>", "/a,,b.img>", "<-name><it's $HOME>"}) {
    EXPECT_TRUE(has(words, part));
  }
}

TEST_F(Usage, ListsWhatCanBeNamed) {
  EXPECT_TRUE(has(command({"list", "benchmarks"}).output, "load_store i386 Maps 64 MiB"));
  EXPECT_TRUE(has(command({"list", "benchmarks"}).output, "loop x86-64, i386"));
  EXPECT_TRUE(has(command({"list", "suites"}).output, "quick"));
  EXPECT_TRUE(has(command({"list", "cpus"}).output, "zen4"));
  EXPECT_TRUE(has(command({"list", "events"}).output, "PAPI_TOT_INS"));
  const std::string both = command({"list", "events", "--cpu", "k7", "--cpu", "skylake"}).output;
  EXPECT_TRUE(has(both, "k7"));
  EXPECT_TRUE(has(both, "skylake"));
}

TEST_F(Usage, FindsItsFilesOnceInstalled) {
  create_directories(folder / "bin");
  create_directories(folder / "lib");
  copy_file(command_path(), folder / "bin/barecount");
  create_directory_symlink(built_file(""), folder / "lib/barecount");
  EXPECT_EQ(run_to_end({{folder / "bin/barecount", "image", "-o", folder / "a.img"}}, kTimeLimit).status, 0);
}

}  // namespace
}  // namespace barecount::testing
