#include "kernel/core/base/utf8.h"
#include "kernel/core/plan/plan.h"

namespace barecount {
namespace {

// None grows. TextEdit makes a long dash of two hyphens.
constexpr struct {
  std::string_view saved, typed;
} kSubstitutes[] = {{"\u201C", "\""}, {"\u201D", "\""}, {"\u201E", "\""}, {"\u2018", "'"},
                    {"\u2019", "'"},  {"\u2014", "--"}, {"\u2013", "--"}, {"\u00A0", " "},
                    {"\u202F", " "},  {"\u2028", "\n"}, {"\uFEFF", ""}};

// UTF-8 takes one byte less for ASCII and one more for most other letters, so it may catch up with its input.
// A letter that finds no room, as in a comment that opens the file, becomes a question mark.
size_t narrow(std::span<char> file, size_t low_byte) {
  size_t size = 0;
  const auto unit_at = [&](size_t at) {
    return static_cast<uint32_t>(static_cast<uint8_t>(file[at + low_byte]) |
                                 static_cast<uint8_t>(file[at + 1 - low_byte]) << 8);
  };
  for (size_t at = 0; at + 1 < file.size();) {
    uint32_t letter = unit_at(at);
    at += 2;
    if (letter == 0xFEFF) continue;
    if ((letter & 0xFC00) == 0xD800 && at + 1 < file.size()) {
      letter = 0x10000 + ((letter & 0x3FF) << 10 | (unit_at(at) & 0x3FF));
      at += 2;
    }
    FirstBytes<4> bytes;
    put_code_point(bytes, letter);
    for (const char byte : size + bytes.view().size() > at ? "?" : bytes.view()) file[size++] = byte;
  }
  return size;
}

}  // namespace

Result<std::string_view> plain_plan_text(std::span<char> file) {
  std::string_view text{file.data(), file.size()};
  if (text.starts_with("{\\rtf")) {
    return fail("the plan is rich text: in TextEdit choose Format, Make Plain Text, and save it as plan.txt");
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    text = text.substr(0, narrow(file, text.front() == '\xFF' ? 0 : 1));
  }
  size_t size = 0;
  while (!text.empty()) {
    std::string_view saved = text.substr(0, 1), typed = saved;
    for (const auto& substitute : kSubstitutes) {
      if (text.front() != substitute.saved.front() || !text.starts_with(substitute.saved)) continue;
      saved = substitute.saved;
      typed = substitute.typed;
    }
    text.remove_prefix(saved.size());
    for (const char letter : typed) file[size++] = letter;
  }
  return std::string_view{file.data(), size};
}

}  // namespace barecount
