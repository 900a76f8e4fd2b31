#include "kernel/core/program/initial_stack.h"

#include "kernel/core/base/words.h"
#include "kernel/core/program/layout.h"

namespace barecount {
namespace {

constexpr std::string_view kFixedRandomBytes = "barecount-random";
static_assert(kFixedRandomBytes.size() == 16);

// Writes upwards from an address or, with no memory, only measures.
class Cursor final : public Sink {
 public:
  Cursor(StackMemory* memory, uint64_t address) : memory_(memory), address_(address) {}

  uint64_t address() const { return address_; }

  void write(std::string_view text) override {
    if (memory_) memory_->store(address_, as_bytes(text));
    address_ += text.size();
  }

  void write_word(uint64_t word, size_t bytes) { write(bytes_of(word).substr(0, bytes)); }

  uint64_t write_string(std::string_view text) {
    const uint64_t start = address_;
    print(*this, text, '\0');
    return start;
  }

 private:
  StackMemory* memory_;
  uint64_t address_;
};

// Writes each word's text through `strings`, and its address through `pointers`, and then a null pointer.
void write_words(std::string_view quoted, Cursor& strings, Cursor& pointers, size_t word_bytes) {
  while (!quoted.empty()) {
    pointers.write_word(strings.address(), word_bytes);
    if (!take_word(quoted, strings).ok()) quoted = {};
    put(strings, '\0');
  }
  pointers.write_word(0, word_bytes);
}

void write_arguments(const StackContents& contents, Cursor& strings, Cursor& pointers, size_t word_bytes) {
  pointers.write_word(strings.write_string(contents.name), word_bytes);
  write_words(contents.arguments, strings, pointers, word_bytes);
}

}  // namespace

uint64_t write_initial_stack(const StackContents& contents, uint64_t top, StackMemory& memory) {
  const Program& program = contents.program;
  const size_t word_bytes = barecount::word_bytes(program.width);
  const std::string_view platform = program.width == Width::Bits64 ? "x86_64" : "i686";

  Cursor string_bytes{nullptr, 0}, pointer_bytes{nullptr, 0};
  write_arguments(contents, string_bytes, pointer_bytes, word_bytes);
  const uint64_t argument_count = pointer_bytes.address() / word_bytes - 1;
  write_words(contents.environment, string_bytes, pointer_bytes, word_bytes);

  const uint64_t file_name = top - 8 - (contents.name.size() + 1);
  Cursor{&memory, file_name}.write_string(contents.name);
  Cursor strings{&memory, file_name - string_bytes.address()};
  const uint64_t random =
      round_down(strings.address(), 16) - (platform.size() + 1) - kFixedRandomBytes.size();
  Cursor constants{&memory, random};
  print(constants, kFixedRandomBytes, platform, '\0');

  const struct {
    uint64_t type, value;
  } auxiliary[] = {{AT_HWCAP, contents.hardware_capabilities},
                   {AT_PAGESZ, kPageBytes},
                   {AT_CLKTCK, 100},
                   {AT_PHDR, program.headers_address},
                   {AT_PHENT, program.header_size},
                   {AT_PHNUM, program.headers_address == 0 ? 0 : program.header_count},
                   {AT_BASE, contents.loader ? contents.loader->base : 0},
                   {AT_FLAGS, 0},
                   {AT_ENTRY, program.entry},
                   {AT_UID, 0},
                   {AT_EUID, 0},
                   {AT_GID, 0},
                   {AT_EGID, 0},
                   {AT_SECURE, 0},
                   {AT_RANDOM, random},
                   {AT_EXECFN, file_name},
                   {AT_PLATFORM, random + kFixedRandomBytes.size()},
                   {AT_NULL, 0}};

  // argc, and the vector.
  const uint64_t fixed_words = 1 + 2 * std::size(auxiliary);
  const uint64_t stack_pointer = round_down(random - pointer_bytes.address() - fixed_words * word_bytes, 16);
  Cursor words{&memory, stack_pointer};
  words.write_word(argument_count, word_bytes);
  write_arguments(contents, strings, words, word_bytes);
  write_words(contents.environment, strings, words, word_bytes);
  // In one piece, since each write walks the page tables.
  std::array<std::array<uint32_t, 2>, std::size(auxiliary)> narrow;
  std::ranges::transform(auxiliary, narrow.begin(), [](const auto& entry) {
    return std::array{static_cast<uint32_t>(entry.type), static_cast<uint32_t>(entry.value)};
  });
  words.write(program.width == Width::Bits64 ? bytes_of(auxiliary) : bytes_of(narrow));
  return stack_pointer;
}

}  // namespace barecount
