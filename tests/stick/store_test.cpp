// When results are saved, and what is done about a device that fails. Also the archive, and ACPI's power
// switch.
#include "host/read/slots.h"
#include "host/system/strings.h"
#include "kernel/core/base/ucs2.h"
#include "kernel/machine/platform/power.h"
#include "kernel/machine/save/result_store.h"
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

struct FailingFile final : StickFile {
  Result<uint64_t> open(std::string_view /*path*/) override {
    ++opens;
    if (!is_plugged_in) return fail("gone");
    is_open = true;
    return size();
  }
  Result<uint64_t> size() override { return uint64_t{bytes.size()}; }
  Status read(uint64_t offset, std::span<char> into) override {
    if (!is_open) return fail("timeout");
    bytes.copy(into.data(), into.size(), offset);
    return Done{};
  }
  Status write(uint64_t offset, std::span<const char> from) override {
    const size_t sectors = std::min(from.size() / 512, sectors_until_unplugged);
    bytes.replace(offset, 512 * sectors, from.data(), 512 * sectors);
    if (truncates) bytes.resize(offset + from.size());
    if ((sectors_until_unplugged -= sectors) != 0) return Done{};
    sectors_until_unplugged = SIZE_MAX;
    is_open = false;
    return fail("timeout");
  }
  Status flush() override {
    const size_t lost = std::exchange(bytes_lost_in_flush, 0);
    if (lost != 0) bytes.replace(0, lost, flushed.back(), 0, lost);
    flushed.push_back(bytes);
    if (lost == 0) return Done{};
    is_open = is_plugged_in = false;
    return fail("timeout");
  }

  std::vector<std::string> flushed;  // The file on the stick, after each flush.
  size_t bytes_lost_in_flush = 0;
  std::string bytes = blank_slot("results/slot01.txt").substr(0, 65536);
  size_t sectors_until_unplugged = SIZE_MAX;
  unsigned opens = 0;
  bool is_plugged_in = true, is_open = false, truncates = false;
};

class Store : public ::testing::Test {
 protected:
  ResultStore& with_plan(const std::string& text) {
    plan = text;
    EXPECT_TRUE(files.add({"/plan.txt", plan}).ok() && files.add({"/results/slot01.txt", copy}).ok() &&
                files.choose_plan().ok());
    return made.emplace(files, &file, CpuIdentity{});
  }

  FailingFile file;
  std::string plan, copy = file.bytes;
  const std::string records = std::string(2999, 'r') + '\n';
  std::unique_ptr<BootFiles::ModuleList> modules = std::make_unique<BootFiles::ModuleList>();
  BootFiles files{*modules};
  std::optional<ResultStore> made;
};

class StoreUnpluggedAfter : public Store, public ::testing::WithParamInterface<size_t> {};
INSTANTIATE_TEST_SUITE_P(Sectors, StoreUnpluggedAfter, ::testing::Range<size_t>(1, 8));

TEST_P(StoreUnpluggedAfter, SavesAllOnceTheStickIsBack) {
  ResultStore& store = with_plan("run loop");
  store.save_before(std::nullopt, "r", false);
  file.sectors_until_unplugged = GetParam();
  file.is_plugged_in = false;
  store.save_before(attempt_to_start(1), records, false);
  file.is_plugged_in = true;
  EXPECT_EQ(store.save_at_end(records + "end\n", false).reason(), "");
  EXPECT_TRUE(file.bytes.substr(512).starts_with(records + "end\n"));
  EXPECT_FALSE(SlotHeader::parse(file.bytes)->attempt);
}

TEST_F(Store, FlushesOnceForEachSaveAndFirstMarksTheSlotAsUsed) {
  ResultStore& store = with_plan("run loop");
  store.save_before(attempt_to_start(1), records, false);
  ASSERT_EQ(file.flushed.size(), 2U);
  EXPECT_FALSE(SlotHeader::parse(file.flushed[0])->is_free);
  EXPECT_EQ(file.flushed[0].find("rrr"), std::string::npos);
  const std::string more = records + std::string(50'000, 'm');
  store.save_before(attempt_to_start(2), more, false);
  ASSERT_EQ(file.flushed.size(), 3U);
  EXPECT_TRUE(file.flushed[2].substr(512).starts_with(more));
}

// Runs a pass as the kernel does. Returns whether there was a save before it.
bool saves_before(ResultStore& store, unsigned line, unsigned number, const char* events,
                  std::string_view records, unsigned core = 0) {
  const ProgressPoint pass{.core = core, .line = line, .events = Text<120>::of(events), .pass = number};
  const bool saves = store.is_worth_saving_before(pass, records);
  if (saves) store.save_before(attempt_at(pass), records, false);
  return saves;
}

TEST_F(Store, SavesBeforeEachPassThatTriesSomethingNewOrFollowsNewRecords) {
  ResultStore& store = with_plan("run loop");
  EXPECT_TRUE(saves_before(store, 1, 0, "loads", "a"));
  EXPECT_TRUE(saves_before(store, 1, 1, "stores", "a")) << "new events";
  EXPECT_TRUE(saves_before(store, 2, 0, "loads", "a")) << "a new program";
  EXPECT_FALSE(saves_before(store, 2, 1, "stores", "a"));
  EXPECT_TRUE(saves_before(store, 2, 2, "stores", "ab")) << "new records";
  EXPECT_TRUE(saves_before(store, 3, 1, "stores", "ab")) << "the program's first pass was skipped";
  EXPECT_TRUE(saves_before(store, 2, 0, "loads", "ab", 1));
  EXPECT_TRUE(saves_before(store, 2, 1, "stores", "ab", 1)) << "new to this core";
}

TEST_F(Store, NotesEveryPassOnceABootHasHung) {
  saves_before(with_plan("run loop"), 9, 0, "loads", "a");
  std::string header = file.bytes.substr(0, 512);
  ASSERT_TRUE(files.add({"header/results/slot02.txt", header}).ok());
  ResultStore& store = made.emplace(files, &file, CpuIdentity{});
  for (const unsigned line : {1U, 2U}) {
    EXPECT_TRUE(saves_before(store, line, 0, "loads", "a"));
    EXPECT_TRUE(saves_before(store, line, 1, "stores", "a"));
  }
}

// The firmware's cache had taken every write, and only the later sectors reach the stick.
TEST_F(Store, SavesAllAfterAFlushThatFailedPartWay) {
  ResultStore& store = with_plan("run loop");
  store.save_before(std::nullopt, "r", false);
  const std::string more = records + std::string(50'000, 'm');
  file.bytes_lost_in_flush = 20'480;
  store.save_before(attempt_to_start(1), more, false);
  file.is_plugged_in = true;
  EXPECT_EQ(store.save_at_end(more + "end\n", false).reason(), "");
  EXPECT_TRUE(file.flushed.back().substr(512).starts_with(more + "end\n"));
}

TEST_F(Store, WritesNothingToAnotherStickInTheSamePort) {
  ResultStore& store = with_plan("run loop");
  const std::string other = file.bytes;
  store.save_before(std::nullopt, records, false);
  file.bytes = other;
  file.is_open = false;
  EXPECT_TRUE(has(std::string{store.save_at_end(records, false).reason()}, "another disk"));
  EXPECT_TRUE(file.bytes == other);
}

TEST_F(Store, LeavesAMissingStickAloneUntilTheEnd) {
  ResultStore& store = with_plan("run loop");
  file.is_plugged_in = false;
  for (unsigned pass = 0; pass < 100; ++pass) {
    if (store.is_due(pass)) store.save_before(std::nullopt, records, false);
  }
  EXPECT_EQ(file.opens, 3U);
  file.is_plugged_in = true;
  EXPECT_TRUE(store.save_at_end(records, false).ok());
}

TEST_F(Store, NoticesAWriteThatCutsTheFileShort) {
  file.truncates = true;
  EXPECT_TRUE(has(std::string{with_plan("run loop").save_at_end("", false).reason()}, "cut short"));
}

TEST_F(Store, SeldomIsAtTheStartAndEveryTenMinutesAndBlamesNoStep) {
  ResultStore& store = with_plan("save seldom\nrun loop");
  std::vector<uint64_t> times;
  for (uint64_t second = 40; second < 1500; ++second) {
    if (store.is_due(second)) times.push_back(second);
  }
  EXPECT_EQ(times, (std::vector<uint64_t>{40, 640, 1240}));
  store.save_before(attempt_to_start(1), records, false);
  EXPECT_FALSE(SlotHeader::parse(file.bytes)->is_free || SlotHeader::parse(file.bytes)->attempt);
}

TEST_F(Store, TakesFilesFromAnArchiveOfCpiosAndRefusesEachShortenedOne) {
  const TemporaryFolder folder;
  create_directory(folder / "programs");
  write_file(folder / "plan.txt", "run x");
  write_file(folder / "programs/x", "12345");
  std::string archive =
      run_to_end({{"sh", "-c", "ls plan.txt programs/x | cpio -o -H newc -C 4"}, {}, folder.path()}).output;
  for (size_t size = 0; size < archive.size(); ++size) {
    std::vector<char> part{archive.data(), archive.data() + size};
    std::span<char> rest = part;
    Result<std::optional<BootFile>> file_in_it = std::optional<BootFile>{BootFile{}};
    while (file_in_it.ok() && file_in_it.value()) file_in_it = take_archived_file(rest);
    EXPECT_FALSE(file_in_it.ok()) << size;
  }
  std::span<char> rest = archive;
  EXPECT_TRUE(take_archived_file(rest).value()->path.ends_with("plan.txt"));
  const BootFile program = *take_archived_file(rest).value();
  EXPECT_EQ(std::string_view(program.bytes.data(), program.bytes.size()), "12345");
  EXPECT_FALSE(take_archived_file(rest).value());
}

TEST(BootSettings, ALabelAndAnEndingSurviveBeingWrittenOut) {
  const BootSettings read = boot_settings_in("AFTER: PowerOff\r\nlabel \"a  #b\" c # why\r\n");
  const BootSettings again = boot_settings_in(as_string(read));
  EXPECT_EQ(again.after, After::PowerOff);
  EXPECT_EQ(again.label.view(), "a  #b c");
  for (const std::string& bad : Words{"", "\"a\\x0ab\"", std::string(256, 'n')})
    EXPECT_TRUE(has(std::string{BootSettings{}.apply("label", bad)->reason()}, "1 to 255 bytes"));
}

TEST(Ucs2, IsWhatTheCompilerMakesOfTheSameLetters) {
  constexpr std::u16string_view kWide = u"a\u00EF\u20AC";
  StringSink narrow;
  put_ucs2(narrow, kWide);
  EXPECT_EQ(narrow.text, "a\u00EF\u20AC");
  std::array<char16_t, 4> fits{};
  to_ucs2(narrow.text + "more", fits);
  EXPECT_TRUE(fits.data() == kWide);
}

struct PowerBoard final : Board, PhysicalMemory {
  uint32_t in(uint16_t /*port*/, unsigned /*bytes*/) override { return 0x1C01; }
  void out(uint16_t port, unsigned /*bytes*/, uint32_t value) override { writes.emplace_back(port, value); }
  uint64_t ticks() override { return now += 1'000'000'000; }
  uint8_t* map(Range /*range*/, Caching /*caching*/) override { return nullptr; }

  using Writes = std::vector<std::pair<int, uint32_t>>;
  Writes writes;
  uint64_t now = 0;
};

// ACPI 6.5, tables 5.9 and 4.13. The package is an Intel board's: Name(_S5, Package(4){7, Zero, Zero, Zero}).
TEST(Power, UsesTheRegistersThatAcpiNames) {
  std::vector<uint8_t> fadt(129);
  fadt[64] = 0x04, fadt[65] = 0x18;
  PowerBoard off, unknown, reset;
  power_off(off, fadt, as_bytes({"\x08_S5_\x12\x07\x04\x0A\x07\0\0\0", 13}));
  EXPECT_EQ(off.writes, (PowerBoard::Writes{{0x1804, 0x3C01}}));
  power_off(unknown, fadt, as_bytes("\x08_S5_\x12\x07\x04SS5_"));
  EXPECT_TRUE(unknown.writes.empty());

  fadt[113] = 0x04, fadt[116] = 1, fadt[120] = 0xB2, fadt[128] = 0x73;
  reset_machine(reset, reset, fadt);
  EXPECT_EQ(reset.writes, (PowerBoard::Writes{{0xB2, 0x73}, {0xCF9, 2}, {0xCF9, 6}, {0x64, 0xFE}}));
}

}  // namespace
}  // namespace barecount::testing
