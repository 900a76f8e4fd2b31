// The FAT reader and the slot writer, on partitions that mtools has made.
#include "host/read/slots.h"
#include "kernel/machine/save/fat_file.h"
#include "kernel/machine/save/slot_writer.h"
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

constexpr const char* kSlot = "results/slot01.txt";

struct FakeDisk final : Disk {
  Status read(uint64_t sector, std::span<char> into) override {
    if (bytes.copy(into.data(), into.size(), sector * 512) != into.size()) return fail("past the disk");
    return Done{};
  }
  Status write(uint64_t sector, std::span<const char> from) override {
    ++writes;
    if (!forgets) bytes.replace(sector * 512, from.size(), from.data(), from.size());
    return Done{};
  }

  std::string bytes;
  unsigned writes = 0;
  bool forgets = false;
};

class Slot : public ::testing::Test {
 protected:
  std::string mtool(Words words) {
    words.insert(words.begin() + 1, {"-i", "disk@@512"});
    const Finished result = run_to_end({.words = words, .folder = folder.path()}, kTimeLimit);
    EXPECT_EQ(result.status, 0) << result.errors;
    return result.output;
  }

  // The slot fills the holes that deleted files have left, so it lies in many pieces.
  void format(uint32_t sectors) {
    std::string boot_record(510, '\0');
    boot_record[454] = 1;
    memcpy(&boot_record[458], &sectors, 4);
    write_file(folder / "disk", boot_record + "\x55\xAA");
    resize_file(folder / "disk", (sectors + 1) * 512);
    Words words{"mformat", "-T", std::to_string(sectors), "-c", "1", "-h", "2", "-s", "32", "::"};
    if (sectors > 66000) words.insert(words.begin() + 1, "-F");
    mtool(words);
    create_directory(folder / "results");
    for (int index = 10; index < 60; ++index)
      write_file(folder / "results" / ("a long name " + std::to_string(index)), std::string(1500, 'u'));
    mtool({"mcopy", "-s", "results", "::"});
    mtool({"mdel", "::/results/*[13579]"});
    write_file(folder / "slot", copy);
    mtool({"mcopy", "slot", std::string{"::/"} + kSlot});
    disk.bytes = read_text(folder / "disk");
  }

  Status save(const std::string& records) { return writer.save({.is_free = false}, records); }

  TemporaryFolder folder;
  FakeDisk disk;
  FatFile file{disk, 0};
  std::string copy = blank_slot(kSlot).substr(0, 65536);
  SlotWriter writer{file, kSlot, copy};
};

class SlotOn : public Slot, public ::testing::WithParamInterface<uint32_t> {};
INSTANTIATE_TEST_SUITE_P(Fat16AndFat32, SlotOn, ::testing::Values(8192, 70016));

TEST_P(SlotOn, ChangesOnlyTheSlotsOwnSectors) {
  format(GetParam());
  const std::string before = disk.bytes;
  std::string records;
  for (int line = 0; line < 9000; ++line) {
    records += std::to_string(line) + '\n';
    if (line % 4000 == 0 || line == 8999) {
      ASSERT_EQ(save(records).reason(), "");
    }
  }
  write_file(folder / "disk", disk.bytes);
  EXPECT_TRUE(mtool({"mtype", std::string{"::/"} + kSlot}).substr(512, records.size()) == records);
  size_t changed = 0;
  for (size_t at = 0; at < before.size(); at += 512)
    changed += before.compare(at, 512, disk.bytes, at, 512) != 0;
  EXPECT_EQ(changed, 1 + (records.size() + 511) / 512);
}

TEST_F(Slot, WritesNothingToADiskThatDiffersFromWhatWasLoaded) {
  format(8192);
  disk.bytes[disk.bytes.find("state=free") + 100] = 'x';
  EXPECT_TRUE(has(std::string{save("one\n").reason()}, "another disk"));
  EXPECT_EQ(disk.writes, 0U);
}

TEST_F(Slot, StopsWhereTheChainLeadsIntoAnotherFile) {
  format(8192);
  disk.bytes.replace(disk.bytes.find("slot01.txt, sector 2\n"), 6, "theirs");
  EXPECT_FALSE(save(std::string(2000, '\n')).ok());
  EXPECT_NE(disk.bytes.find("theirs"), std::string::npos);
}

TEST_F(Slot, NoticesAStickThatForgetsAndThenLeavesItAlone) {
  format(8192);
  disk.forgets = true;
  EXPECT_TRUE(has(std::string{save("one\n").reason()}, "did not keep"));
  EXPECT_FALSE(save("one\ntwo\n").ok());
  EXPECT_EQ(disk.writes, 1U);
}

TEST_F(Slot, RefusesAFileSystemThatIsLargerThanItsPartition) {
  format(8192);
  disk.bytes[459] = 1;
  EXPECT_TRUE(has(std::string{save("one\n").reason()}, "FAT is damaged"));
  EXPECT_EQ(disk.writes, 0U);
}

TEST_F(Slot, RefusesAFileWithoutTheMarkerAndAMissingOne) {
  copy[0] = '!';
  format(8192);
  SlotWriter unmarked{file, kSlot, copy};
  EXPECT_TRUE(has(std::string{unmarked.save({.is_free = false}, "one\n").reason()}, "no free slot"));
  EXPECT_TRUE(has(std::string{file.open("results/slot02.txt").reason()}, "no file"));
  EXPECT_EQ(disk.writes, 0U);
}

}  // namespace
}  // namespace barecount::testing
