// The limits of a program's world, and what a hostile program can do to it. tests/programs/world_test.cpp
// checks the ordinary answers against Linux's own.
#include <fcntl.h>
#include <sys/syscall.h>

#include <random>
#include <set>

#include "host/system/terminal.h"
#include "tests/kernel/calls.h"

namespace barecount {
namespace {

class WorldCalls : public Calls {
 protected:
  static constexpr uint64_t kData = 0x40'1400, kMoreData = 0x40'2800;

  WorldCalls() : Calls({}, 400 << 20) { inputs_.files = given_; }

  uint64_t text(const std::string& bytes, uint64_t address = kData) {
    space_.copy_in(address, as_bytes(bytes + '\0'));
    return address;
  }
  int64_t open(const std::string& path, uint64_t flags) { return call(SYS_open, {text(path), flags, 0666}); }
  std::string content_of(const std::string& path) {
    const auto file = static_cast<uint64_t>(open(path, O_RDONLY));
    Text<100> bytes;
    space_.copy_out(kData, std::max<int64_t>(call(SYS_read, {file, kData, 100}), 0), bytes);
    call(SYS_close, {file});
    return std::string{bytes.view()};
  }

  std::string notes() const { return joined(transcript_.notes.texts(), "\n"); }

  const std::array<InputFile, 4> given_{{{.path = "data/book", .bytes = as_bytes("words")},
                                         {.path = "../up", .bytes = as_bytes("above")},
                                         {InputFile::Kind::Link, true, "data/link", as_bytes("book")},
                                         {InputFile::Kind::Link, true, "loop", as_bytes("loop")}}};
};

TEST_F(WorldCalls, FindAFileAtThePathAsItWasWritten) {
  for (const char* path : {"data/book", "/cwd/data//./book", "data/link", "../../../cwd/data/../data/book"})
    EXPECT_EQ(content_of(path), "words") << path;
  EXPECT_EQ(content_of("../up"), "above");
  EXPECT_EQ(open("loop", O_RDONLY), -ELOOP);
  EXPECT_EQ(open("/bin/sh", O_RDONLY), -ENOENT);
  EXPECT_EQ(open(std::string(256, 'n'), O_RDONLY), -ENAMETOOLONG);
  EXPECT_EQ(open(std::string(4096, '/'), O_RDONLY), -ENAMETOOLONG);
}

TEST_F(WorldCalls, CannotChangeAGivenFile) {
  for (const int flags : {O_WRONLY, O_RDWR, O_RDONLY | O_TRUNC, O_CREAT | O_WRONLY})
    EXPECT_EQ(open("data/link", flags), -EROFS);
  EXPECT_EQ(call(SYS_unlink, {text("data/book")}), -EROFS);
  EXPECT_EQ(call(SYS_truncate, {text("data/book"), 0}), -EROFS);
  EXPECT_EQ(call(SYS_rename, {text("data"), text("other", kMoreData)}), -EROFS);
  ASSERT_GE(open("mine", O_CREAT), 0);
  EXPECT_EQ(call(SYS_rename, {text("mine"), text("data/book", kMoreData)}), -EROFS);

  const auto file = static_cast<uint64_t>(open("data/book", O_RDONLY));
  EXPECT_EQ(call(SYS_mmap, {0, 5, kReadWrite, MAP_SHARED, file}), -EACCES);
  const auto mapped = static_cast<uint64_t>(call(SYS_mmap, {0, 5, PROT_READ, MAP_SHARED, file}));
  EXPECT_EQ(call(SYS_mprotect, {mapped, 5, kReadWrite}), -EACCES);
  const auto copy = static_cast<uint64_t>(call(SYS_mmap, {0, 5, kReadWrite, MAP_PRIVATE, file}));
  text("spoil", copy);
  call(SYS_munmap, {copy, 5});
  EXPECT_EQ(content_of("data/book"), "words");
}

TEST_F(WorldCalls, NameEachPathThatMayExistUnderLinux) {
  const std::vector<std::string> paths{"/proc/cpuinfo", "/sys/devices/system/cpu/online", "absent",
                                       "/" + std::string(255, 'a') + "/" + std::string(255, 'b')};
  for (const std::string& path : paths) EXPECT_EQ(open(path, O_RDONLY), -ENOENT);
  // A folder of its own making lacks nothing.
  ASSERT_EQ(call(SYS_mkdir, {text("mine"), 0777}), 0);
  EXPECT_EQ(open("mine/absent", O_RDONLY), -ENOENT);
  EXPECT_EQ(joined(transcript_.missing.texts(), "\n"), joined(paths, "\n"));
}

TEST_F(WorldCalls, NameEachAnswerThatMayNotBeLinuxs) {
  const auto is_noted = [&](std::string_view name) { return notes().find(name) != std::string::npos; };
  const auto file = static_cast<uint64_t>(open("data/book", O_RDONLY));
  EXPECT_EQ(notes(), "");
  EXPECT_EQ(call(SYS_mmap, {0, 2 << 20, kReadWrite, kAnonymous | MAP_HUGETLB}), -ENOMEM);
  EXPECT_EQ(call(SYS_ioctl, {file, 0xC020'660B}), -ENOTTY);  // FS_IOC_FIEMAP
  EXPECT_EQ(call(SYS_fcntl, {file, F_SETLEASE, F_RDLCK}), -EINVAL);
  EXPECT_EQ(open("data/book", O_WRONLY), -EROFS);
  call(SYS_time, {0});
  call(SYS_getdents64, {static_cast<uint64_t>(open("/dev", O_RDONLY)), kMoreData, 1000});
  for (const char* name : {"MAP_HUGETLB", "ioctl request 0xc020660b", "fcntl command 1024",
                           "EROFS for data/book", "clock with time", "listed /dev/"})
    EXPECT_TRUE(is_noted(name)) << name << " in " << notes();
}

TEST_F(WorldCalls, EndEndlessWritesInEnospcAndGiveTheSpaceBack) {
  constexpr uint64_t kPiece = 1 << 20;
  const uint64_t buffer = map(kPiece);
  for (int turn = 0; turn < 2; ++turn) {
    const auto file = static_cast<uint64_t>(open("/tmp/endless", O_CREAT | O_WRONLY));
    int64_t total = 0, written = 0;
    while ((written = call(SYS_write, {file, buffer, kPiece})) > 0) total += written;
    EXPECT_EQ(written, -ENOSPC);
    EXPECT_GT(total, 255 << 20);
    EXPECT_LE(total, 256 << 20);
    call(SYS_unlink, {text("/tmp/endless")});
    call(SYS_close, {file});
  }
  EXPECT_FALSE(space_.ran_out_of_memory());
}

TEST_F(WorldCalls, EndEndlessFilesAndDescriptors) {
  int64_t made = 0;
  while (call(SYS_mkdir, {text("f" + std::to_string(made)), 0777}) == 0) ++made;
  EXPECT_EQ(made, 100'000);
  EXPECT_EQ(open("one more", O_CREAT), -ENOSPC);
  int64_t last = 0;
  for (int64_t next = 0; (next = open("data", O_RDONLY)) >= 0;) last = next;
  EXPECT_EQ(last, 1023);
  EXPECT_EQ(call(SYS_dup, {0}), -EMFILE);
}

// The sanitizers are the judge here, and the given file must come through.
TEST_F(WorldCalls, SurviveAnyCallWithAnyArguments) {
  std::vector<uint64_t> values{0,
                               0,
                               1,
                               2,
                               3,
                               3,
                               4,
                               5,
                               8,
                               0x11,
                               0x42,
                               0x242,
                               100,
                               4096,
                               8192,
                               1 << 30,
                               0xFFFF'FF9C,
                               INT32_MAX,
                               UINT32_MAX,
                               INT64_MAX,
                               uint64_t{INT64_MAX} + 1,
                               UINT64_MAX,
                               0x40'3FFC,
                               kMappingBase - 4096,
                               kMappingBase - 8192,
                               0xFFFF'FFFF'8000'0000};
  const std::vector<std::string> paths{"a", "b", "a/b",       "a/b/", "..",       ".",
                                       "",  "/", "data/book", "loop", "/dev/zero"};
  std::mt19937_64 random{1};
  int successes = 0;
  for (int turn = 0; turn < 60'000;) {
    SystemCall hostile{random() % 2 != 0 ? Width::Bits64 : Width::Bits32, random() % 450};
    if (!is_served(hostile.abi, hostile.number)) continue;
    ++turn;
    for (size_t index = 0; index < 6; ++index) {
      const uint64_t value = random() % 4 == 0 ? text(paths[random() % paths.size()], kData + 64 * index)
                                               : values[random() % values.size()];
      hostile.arguments[index] = hostile.abi == Width::Bits32 ? value & UINT32_MAX : value;
    }
    // These would spend the test's time on clearing memory.
    const std::string_view name = system_call_name(hostile.abi, hostile.number);
    if (name == "brk") continue;
    if (name == "munmap" || name == "mprotect" || name.starts_with("mmap")) {
      hostile.arguments[0] = 0x5000'0000 + hostile.arguments[0] % 0x8000;
      hostile.arguments[1] %= 0x4001;
    }
    successes += serve_system_call(hostile, process_).value >= 0 ? 1 : 0;
  }
  EXPECT_GT(successes, 10'000);
  call(SYS_close, {0});
  EXPECT_EQ(content_of("/cwd/data/book"), "words");
}

// On i386, a C library makes these calls in the forms that take wide ids, offsets and times.
TEST(ServedCalls, HaveTheirWideFormsOnI386) {
  std::set<std::string> served;
  for (uint64_t number = 0; number < 1024; ++number) {
    if (is_served(Width::Bits64, number)) served.emplace(system_call_name(Width::Bits64, number));
  }
  int forms = 0;
  for (uint64_t number = 0; number < 1024; ++number) {
    const std::string name{system_call_name(Width::Bits32, number)};
    for (const std::string_view suffix : {"32", "64", "_time64"}) {
      if (!name.ends_with(suffix) || !served.contains(name.substr(0, name.size() - suffix.size()))) continue;
      ++forms;
      EXPECT_TRUE(is_served(Width::Bits32, number)) << name;
    }
  }
  EXPECT_GT(forms, 20);
}

}  // namespace
}  // namespace barecount
