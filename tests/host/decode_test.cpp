#include "host/system/strings.h"

#include <gtest/gtest.h>

#include "kernel/core/base/text.h"

namespace barecount {
namespace {

using namespace std::string_literals;

// The Unicode Standard, section 3.10, "Unicode Encoding Schemes".
TEST(DecodeText, GivesUtf8ForEachByteOrderMark) {
  for (const std::string& bytes : {"M\xD0\xB0\xF0\x90\x8C\x82"s, "\xEF\xBB\xBFM\xD0\xB0\xF0\x90\x8C\x82"s,
                                   "\xFF\xFEM\0\x30\x04\0\xD8\x02\xDF"s, "\xFE\xFF\0M\x04\x30\xD8\0\xDF\x02"s,
                                   "\xFF\xFE\0\0M\0\0\0\x30\x04\0\0\x02\x03\x01\0"s}) {
    EXPECT_EQ(decode_text(bytes), "M\u0430\U00010302");
  }
}

TEST(DecodeText, KeepsAllButTheNulsOfAFileWithNoMark) {
  EXPECT_EQ(decode_text("caf\xE9\xA0"), "caf\xE9\xA0");
  EXPECT_EQ(decode_text("a\0b\0"s), "ab");
  EXPECT_EQ(decode_text({}), "");
}

TEST(TakeLine, TakesEachKindOfLineEnd) {
  std::vector<std::string_view> lines;
  for (std::string_view text = "a\nb\rc\r\nd\r\r\n\ne\r\rf"; !text.empty();) lines.push_back(take_line(text));
  EXPECT_EQ(lines, (std::vector<std::string_view>{"a", "b", "c", "d", "", "e", "", "f"}));
}

}  // namespace
}  // namespace barecount
