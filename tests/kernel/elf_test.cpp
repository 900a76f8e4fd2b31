#include <gtest/gtest.h>

#include <functional>

#include "kernel/core/program/initial_stack.h"
#include "kernel/machine/memory/address_space.h"
#include "tests/kernel/elf_file.h"
#include "tests/kernel/fake_memory.h"

namespace barecount {
namespace {

constexpr uint64_t kWritable = 1 << 1, kUser = 1 << 2, kAccessedAndDirty = 0x60,
                   kNoExecute = uint64_t{1} << 63;

TEST(Elf, NamesTheCauseOfEachRefusal) {
  const std::pair<const char*, std::function<void(ElfFile&)>> cases[] = {
      {"not an ELF file", [](ElfFile& file) { file.header.e_ident[1] = 'X'; }},
      {"not an x86 program", [](ElfFile& file) { file.header.e_machine = EM_AARCH64; }},
      {"x32", [](ElfFile& file) { file.header.e_ident[EI_CLASS] = ELFCLASS32; }},
      {"object file", [](ElfFile& file) { file.header.e_type = ET_REL; }},
      {"not an executable", [](ElfFile& file) { file.header.e_type = ET_CORE; }},
      {"name of its loader", [](ElfFile& file) { file.segments[1] = {PT_INTERP, 0, 0x310, 0, 0, 8, 8, 1}; }},
      {"overlap", [](ElfFile& file) { file.segments[1].p_vaddr = 0x40'02FF; }},
      {"entry point", [](ElfFile& file) { file.header.e_entry = 0x40'0300; }},
      {"no segment", [](ElfFile& file) { file.segments.clear(); }},
      {"larger in the file", [](ElfFile& file) { file.segments[1].p_memsz = 8; }},
      {"outside", [](ElfFile& file) { file.segments[1].p_vaddr = 0xFFFF'FFFF'8000'0000; }},
      {"outside", [](ElfFile& file) { file.segments[1].p_memsz = UINT64_MAX; }},
      {"outside", [](ElfFile& file) { file.segments[1].p_vaddr = 0; }},
      {"truncated", [](ElfFile& file) { file.segments[1].p_offset = UINT64_MAX - 4; }},
      {"truncated", [](ElfFile& file) { file.header.e_phoff = UINT64_MAX - 8; }}};
  for (const auto& [cause, damage] : cases) {
    ElfFile file;
    damage(file);
    const std::string reason{file.parse().reason()};
    EXPECT_NE(reason.find(cause), std::string::npos) << cause << " in '" << reason << "'";
  }
}

TEST(Elf, TellsADynamicProgramFromALibraryAndAStaticPie) {
  const auto parse_with = [](uint32_t segment_type, Elf64_Sxword tag) {
    ElfFile file;
    file.segments[1].p_type = segment_type;
    EXPECT_TRUE(file.parse().ok());
    std::memcpy(&file.bytes[file.segments[1].p_offset], &tag, sizeof tag);
    const Result<Program> program = parse_program(as_bytes(file.bytes));
    return std::string{program.ok() ? program.value().loader_path : program.reason().substr(0, 22)};
  };
  EXPECT_EQ(parse_with(PT_INTERP, '/' | 'l' << 8 | 'd' << 16), "/ld");
  EXPECT_EQ(parse_with(PT_DYNAMIC, DT_NEEDED), "it is a shared library");
  EXPECT_EQ(parse_with(PT_DYNAMIC, DT_RELA), "");
}

TEST(Elf, RefusesEveryTruncation) {
  ElfFile file;
  ASSERT_TRUE(file.parse().ok());
  for (size_t size = 1; size < 0x310; ++size) {
    EXPECT_NE(file.parse(size).reason().find("truncated"), std::string::npos) << size;
  }
}

TEST(Elf, MovesAPositionIndependentProgramAsLinuxDoes) {
  ElfFile file;
  file.header.e_type = ET_DYN;
  const Program program = file.parse().value();
  EXPECT_EQ(program.entry, 0x5555'5555'4000U + 0x40'0200);
  EXPECT_EQ(program.headers_address, 0x5555'5555'4000U + 0x40'0040);
}

TEST(Loader, MapsEachSegmentWithItsAccessAndAlreadyAccessedAndDirty) {
  FakeMemory memory{16 << 20};
  ElfFile file;
  AddressSpace space{memory.frames(), memory.four_levels()};
  ASSERT_TRUE(space.load(file.parse().value()).ok());

  const auto bits = [&](uint64_t address) {
    return memory.leaf_entry(space.tables().root(), address) &
           (kWritable | kUser | kAccessedAndDirty | kNoExecute);
  };
  EXPECT_EQ(bits(0x40'0000), kUser | kAccessedAndDirty);
  EXPECT_EQ(bits(0x40'3000), kUser | kAccessedAndDirty | kWritable | kNoExecute);
  EXPECT_EQ(bits(0x7FFF'FFFF'E000), kUser | kAccessedAndDirty | kWritable | kNoExecute);
  EXPECT_EQ(bits(0x40'4000), 0U);
  EXPECT_EQ(bits(0), 0U);
  EXPECT_EQ(space.fetch<uint64_t>(0x40'1308), 0x6464'6464'6464'6464U);
  EXPECT_EQ(space.fetch<uint64_t>(0x40'1310), 0U);
  EXPECT_EQ(space.move_break(0), 0x40'4000U);
}

TEST(Loader, KeepsBothSegmentsOfASharedPage) {
  FakeMemory memory{16 << 20};
  ElfFile file;
  file.segments[1].p_vaddr = 0x40'0300;
  AddressSpace space{memory.frames(), memory.four_levels()};
  ASSERT_TRUE(space.load(file.parse().value()).ok());
  EXPECT_EQ(space.fetch<uint32_t>(0x40'0000), 0x464C'457FU);
  EXPECT_EQ(space.fetch<uint8_t>(0x40'030F), 'd');
  EXPECT_EQ(memory.leaf_entry(space.tables().root(), 0x40'0000) & (kWritable | kNoExecute), kWritable);
}

TEST(Loader, SaysWhenMemoryIsTooSmall) {
  FakeMemory memory{4 << 20};
  ElfFile file;
  AddressSpace space{memory.frames(), memory.four_levels()};
  EXPECT_NE(space.load(file.parse().value()).reason().find("does not fit"), std::string::npos);
}

// System V ABI for x86-64, "Initial Process Stack".
TEST(Loader, BuildsALinuxStack) {
  struct Stack final : StackMemory {
    void store(uint64_t address, Bytes data) override { bytes.replace(address, data.size(), as_text(data)); }
    uint64_t word(uint64_t address) const { return read_at<uint64_t>(as_bytes(bytes), address).value(); }
    std::string text_at(uint64_t pointer) const { return bytes.c_str() + word(pointer); }
    std::string bytes = std::string(4096, '\xFF');
  } stack;
  ElfFile file;
  const Program program = file.parse().value();
  const uint64_t top =
      write_initial_stack({program, "name", R"(one "t w\x6F" "")", 0x1234, R"("A=b c")"}, 4096, stack);

  EXPECT_EQ(top % 16, 0U);
  EXPECT_EQ(stack.word(top), 4U);
  EXPECT_EQ(stack.text_at(top + 8), "name");
  EXPECT_EQ(stack.text_at(top + 16), "one");
  EXPECT_EQ(stack.text_at(top + 24), "t wo");
  EXPECT_EQ(stack.text_at(top + 32), "");
  EXPECT_EQ(stack.word(top + 40), 0U);
  EXPECT_EQ(stack.text_at(top + 48), "A=b c");
  EXPECT_EQ(stack.word(top + 56), 0U);
  std::map<uint64_t, uint64_t> places;
  for (uint64_t at = top + 64; stack.word(at) != AT_NULL; at += 16) places[stack.word(at)] = at + 8;
  EXPECT_EQ(stack.word(places.at(AT_PHDR)), 0x40'0040U);
  EXPECT_EQ(stack.word(places.at(AT_PHNUM)), 2U);
  EXPECT_EQ(stack.word(places.at(AT_ENTRY)), 0x40'0200U);
  EXPECT_EQ(stack.word(places.at(AT_HWCAP)), 0x1234U);
  EXPECT_EQ(stack.text_at(places.at(AT_PLATFORM)), "x86_64");
  EXPECT_LE(stack.word(places.at(AT_RANDOM)) + 16, 4096U);
  EXPECT_FALSE(places.contains(AT_SYSINFO_EHDR));
}

}  // namespace
}  // namespace barecount
