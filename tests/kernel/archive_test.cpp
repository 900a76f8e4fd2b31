// The archives that carry a program's files.
#include <gtest/gtest.h>

#include "host/system/files.h"
#include "host/system/strings.h"
#include "kernel/core/program/inputs.h"

namespace barecount {
namespace {

Result<std::vector<InputFile>> unpack(std::string_view archive) {
  ArchiveReader reader = TRY(ArchiveReader::open(as_bytes(archive)));
  std::vector<InputFile> files;
  while (files.size() < reader.size()) files.push_back(TRY(reader.next()));
  return files;
}

std::string archive_of_two_files() {
  const std::string hash(64, '0');
  StringSink archive;
  put_archive_start(archive, 2);
  put_archived(archive,
               {InputFile::Kind::File, true, "book", as_bytes("words"), hash, 0751, {1'700'000'000, 5}});
  put_archived(archive, {InputFile::Kind::Link, false, "link", as_bytes("book"), hash});
  return archive.text;
}

TEST(InputArchive, KeepsTimesAndPermissions) {
  const std::string archive = archive_of_two_files();
  const std::vector<InputFile> files = unpack(archive).value();
  ASSERT_EQ(files.size(), 2U);
  EXPECT_EQ(as_text(files[0].bytes), "words");
  EXPECT_EQ(files[0].permissions, 0751);
  EXPECT_EQ(files[0].modified.seconds, 1'700'000'000);
  EXPECT_EQ(files[0].modified.nanoseconds, 5U);
  EXPECT_FALSE(files[1].is_named);
  EXPECT_FALSE(files[1].permissions);
}

TEST(InputArchive, IsDamagedByAnyChangedBitAndAnyCut) {
  const std::string whole = archive_of_two_files();
  for (size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string changed = whole;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ 1 << bit % 8);
    EXPECT_TRUE(unpack(changed).reason().starts_with("the archive is damaged")) << bit;
  }
  for (size_t size = 0; size < whole.size(); ++size) EXPECT_FALSE(unpack(whole.substr(0, size)).ok()) << size;
}

TEST(InputArchive, OfTheFirstFormatIsCheckedByItsHashes) {
  std::string archive = read_file("tests/released/af98ba1/stick/3-files1.archive", 1000);
  const std::vector<InputFile> files = unpack(archive).value();
  const auto thirty = std::ranges::find(files, "data/thirty", &InputFile::path);
  ASSERT_NE(thirty, files.end());
  ASSERT_EQ(thirty->bytes.size(), 30U);
  archive[static_cast<size_t>(as_text(thirty->bytes).data() - archive.data())] ^= 1;
  EXPECT_TRUE(unpack(archive).reason().starts_with("the archive is damaged"));
}

}  // namespace
}  // namespace barecount
