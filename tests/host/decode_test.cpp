#include <gtest/gtest.h>

#include "host/system/files.h"
#include "host/system/terminal.h"
#include "kernel/core/base/text.h"

namespace barecount {
namespace {

using namespace std::string_literals;

TEST(DecodeText, TakesUtf8WithOrWithoutItsMark) {
  EXPECT_EQ(decode_text("M\xD0\xB0\xF0\x90\x8C\x82", "f"), "M\u0430\U00010302");
  EXPECT_EQ(decode_text("\xEF\xBB\xBFM\r\n", "f"), "M\r\n");
  EXPECT_EQ(decode_text({}, "f"), "");
}

// Latin-1, UTF-16 and UTF-32, and what RFC 3629 forbids: an overlong form, a surrogate and a cut letter.
TEST(DecodeText, NamesTheFirstLineInAnotherEncoding) {
  for (const std::string& line : {"caf\xE9"s, "\xFF\xFEM\0"s, "\xFE\xFF\0M"s, "\0\0\xFE\xFF"s, "\xC0\xB1"s,
                                  "\xED\xA0\x80"s, "\xE2\x80"s}) {
    try {
      decode_text("fine\r\n" + line, "f");
      ADD_FAILURE() << line;
    } catch (const InputError& error) {
      EXPECT_STREQ(error.what(), "f, line 2: this is not UTF-8 text: save the file as UTF-8");
    }
  }
}

TEST(Terminal, ShowsLettersAndNeitherControlsNorBrokenBytes) {
  EXPECT_EQ(escape_for_terminal("\u00E9\u20AC\U00010302\t\x1B\u009B\u2028\xFF\xE2z\x80"),
            "\u00E9\u20AC\U00010302\t\\x1b\\x9b\\u2028\uFFFD\uFFFDz\uFFFD");
  EXPECT_EQ(without_escapes("\x1B[1;31m12\x1B]0;title\a\x1B(B3\t\0\x1A\u00E9"s), "123\t\u00E9");
}

TEST(TakeLine, TakesEachKindOfLineEnd) {
  std::vector<std::string_view> lines;
  for (std::string_view text = "a\nb\rc\r\nd\r\r\n\ne\r\rf"; !text.empty();) lines.push_back(take_line(text));
  EXPECT_EQ(lines, (std::vector<std::string_view>{"a", "b", "c", "d", "", "e", "", "f"}));
}

}  // namespace
}  // namespace barecount
