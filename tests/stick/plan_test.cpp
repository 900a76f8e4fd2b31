// Plans as editors save them, and the settings that hold for a whole boot.

#include "kernel/core/plan/plan.h"
#include "kernel/core/plan/boot_files.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

std::string plain(std::string file) {
  const Result<std::string_view> text = plain_plan_text(file);
  return std::string{text.ok() ? text.value() : text.reason()};
}

TEST(PlanText, ComesBackAsItWasTyped) {
  const std::string typed = "run \"caf\u00E9 \u6E2C\U0001F600\" -- 1\r\n";
  std::string little{"\xFF\xFE"}, big{"\xFE\xFF"};
  for (const char16_t unit : std::u16string{u"run \u201Ccaf\u00E9 \u6E2C\U0001F600\u201D \u2014 1\r\n"}) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
    big += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  }
  EXPECT_EQ(plain(little), typed);
  EXPECT_EQ(plain(big), typed);
  EXPECT_EQ(plain("\uFEFFrun\u00A0\u201Ccaf\u00E9 \u6E2C\U0001F600\u201D \u2014 1\r\n"), typed);
  EXPECT_EQ(plain(std::string{"\xFF\xFE\x2C\x6E\x2C\x6E\x2C\x6E\n\0", 10}), "\u6E2C\u6E2C?\n");
  EXPECT_TRUE(has(plain("{\\rtf1 run loop}"), "Make Plain Text"));
}

TEST(BootSettings, NameTheCauseOfEachMistake) {
  const auto reason = [](const char* keyword, const char* value) {
    return std::string{BootSettings{}.apply(keyword, value).value_or(fail("not ours")).reason()};
  };
  EXPECT_TRUE(has(reason("serial", "3f8"), "such as 0x3f8"));
  EXPECT_TRUE(has(reason("serial", "com1 100000"), "must divide 115200"));
  EXPECT_TRUE(has(reason("serial", "0xfedc9000 115200"), "keeps the firmware's speed"));
  EXPECT_TRUE(has(reason("save", "yes"), "on, seldom, end or off"));
  EXPECT_TRUE(has(reason("pace", "0"), "from 1 to 600"));
  EXPECT_EQ(reason("ROTATE", "Left"), "");
  EXPECT_EQ(reason("run", "loop"), "not ours");
}

TEST(BootFiles, PreferPlanTxtAndNameTheCopyThatIsNotRead) {
  const auto modules = std::make_unique<BootFiles::ModuleList>();
  BootFiles files{*modules};
  std::string own = "pace 9\nrun a", copy = "run b";
  ASSERT_TRUE(files.add({"/plan.txt.txt", copy}).ok() && files.add({"/PLAN.TXT", own}).ok());
  ASSERT_TRUE(files.choose_plan().ok());
  EXPECT_EQ(Modules{files.plan_and_programs()}.plan().value(), own);
  EXPECT_EQ(files.settings().page_seconds, 9U);
  EXPECT_TRUE(has(std::string{files.warning()}, "plan.txt.txt is not read"));
}

}  // namespace
}  // namespace barecount::testing
