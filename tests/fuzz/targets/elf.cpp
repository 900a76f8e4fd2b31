// ELF programs and their notes. What is accepted must be safe to load as it stands.
#include "kernel/core/program/elf.h"

#include "kernel/core/program/layout.h"
#include "tests/fuzz/target.h"

namespace barecount::fuzz::elf_target {
namespace {

void check_segments(const Program& program) {
  uint64_t free_from = kLowestAddress;
  const uint64_t end = address_space_end(program.width) - kStackBytes;
  bool holds_entry = false, holds_headers = program.headers_address == 0;
  for (const Segment& segment : program.segments) {
    REQUIRE(segment.address >= free_from && segment.address < end && segment.size <= end - segment.address);
    REQUIRE(segment.size != 0 && segment.file_size <= segment.size);
    REQUIRE(segment.file_size == 0 ||
            __int128{segment.file_offset} + segment.file_size <= program.file.size());
    free_from = segment.address + segment.size;
    holds_entry |= program.entry >= segment.address && program.entry < free_from;
    holds_headers |= program.headers_address >= segment.address && program.headers_address < free_from;
  }
  REQUIRE(holds_entry && holds_headers);
}

// Setting a parameter changes its eight bytes and no others, or is refused.
void check_parameter(Bytes file, const Parameter& parameter) {
  REQUIRE(lies_within(parameter.name, file) && lies_within(Bytes{parameter.word, 8}, file));
  for (const uint64_t value : {parameter.least - 1, parameter.least, parameter.most, parameter.most + 1}) {
    std::vector<uint8_t> copy(file.size());
    const bool is_allowed = value >= parameter.least && value <= parameter.most;
    REQUIRE(copy_with_parameter(file, parameter, value, copy).ok() == is_allowed);
    if (!is_allowed) continue;
    const auto place = static_cast<size_t>(parameter.word - file.data());
    REQUIRE(as_text(copy) == std::string{as_text(file)}.replace(place, 8, packed(value)));
  }
}

bool check(std::string_view input) {
  const Result<Program> parsed = parse_program(as_bytes(input));
  if (!parsed.ok()) {
    REQUIRE(!parsed.reason().empty());
    return false;
  }
  const Program& program = parsed.value();
  REQUIRE(input.starts_with(program.width == Width::Bits64 ? "\177ELF\2\1" : "\177ELF\1\1"));
  check_segments(program);
  REQUIRE(lies_within(program.summary(), input) && lies_within(program.notes.needed_feature(), input));
  REQUIRE(program.expected("instructions") == program.expected("INSTRUCTIONS"));
  if (const auto parameter = program.notes.parameter()) check_parameter(program.file, *parameter);
  return true;
}

Inputs seeds() { return contents_of_files_in(BUILD_FOLDER "/lib/barecount/programs"); }

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::elf_target
