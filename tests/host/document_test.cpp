// A document's blocks, as text and as a page.
#include "host/render/document.h"

#include "kernel/core/base/text.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

class Rendering : public ::testing::Test {
 protected:
  std::string printed() {
    document.flush();
    return std::exchange(text, {});
  }
  std::string page() { return document.take_page({"1.2", "2030-01-02T03:04:05Z", "barecount <run>"}); }

  std::string text;
  render::Document document{[this](std::string_view more) { text += more; }, "A title"};
};

TEST_F(Rendering, AlignsByCharactersAndLeavesOutAnEmptyColumn) {
  document.add(render::Table{{{"name"}, {"empty"}, {"n", true}},
                             {{"\u00e9t\u00e9", "", "7"}, {"winter", "", "1,000"}}});
  EXPECT_EQ(printed(), "name        n\n\u00e9t\u00e9         7\nwinter  1,000\n");
  EXPECT_FALSE(has(page(), "empty</th>"));
}

TEST_F(Rendering, FitsFiftyMachinesIntoTheTerminalAndLosesNone) {
  render::Phrase machines;
  for (int number = 100; number < 150; ++number) machines.text += "machine" + std::to_string(number) + ", ";
  document.add(render::Table{{{"machines"}, {"count", true}}, {{"loop"}, {machines, "1,000,000,000,000"}}});
  const std::string table = printed();
  for (std::string_view rest = table; !rest.empty();) EXPECT_LE(take_line(rest).size(), 120);
  for (int number = 100; number < 150; ++number)
    EXPECT_TRUE(has(table, "machine" + std::to_string(number) + ','));
  EXPECT_TRUE(has(table, " 1,000,000,000,000\n"));
}

TEST_F(Rendering, RepeatsHeadingsOnlyWhenAColumnWidens) {
  for (const char* name : {"aaaaa", "b", "cccccc"})
    document.add(render::Table{.columns = {{"name"}, {"n"}}, .rows = {{name, "1"}}, .continues = true});
  EXPECT_EQ(printed(), "name   n\naaaaa  1\n\nb      1\n\nname    n\ncccccc  1\n");
  const std::string html = page();
  EXPECT_EQ(html.find("<table"), html.rfind("<table"));
}

TEST_F(Rendering, GivesEqualFootnotesOneNumber) {
  render::Phrase phrase;
  for (const char* note : {"one", "two", "one"}) {
    phrase.text += ";x";
    phrase.add_footnote(note);
  }
  document.add(render::Sentence{phrase});
  document.add(render::Footnotes{});
  EXPECT_EQ(printed(), ";x [1];x [2];x [1]\n\n[1] one\n[2] two\n");
  EXPECT_TRUE(has(page(), ">[2] two</p>"));
}

TEST_F(Rendering, LeavesOutAHeadingWithNothingBelowIt) {
  for (const char* title : {"Empty", "Full"}) document.add(render::Heading{.text = title, .is_folded = true});
  document.add(render::Sentence{"Words."});
  document.add(render::Heading{"Last"});
  EXPECT_EQ(printed(), "Full:\nWords.\n");
  EXPECT_TRUE(page().ends_with(
      "</p>\n<details class=\"folded\"><summary>Full</summary><p>Words.</p>\n</details>\n</body></html>\n"));
}

TEST_F(Rendering, KeepsUsersTextAsTextInEveryBlock) {
  const std::string name = "<b>\x1B\n";
  render::Phrase phrase{name};
  phrase.unfolded = name;
  phrase.add_footnote(name);
  for (const render::Block& block : std::vector<render::Block>{
           render::Heading{name}, render::Heading{.text = name, .is_subsection = true},
           render::Sentence{phrase}, render::Field{name, name}, render::Note{name}, render::Quotation{name},
           render::Table{{{name}, {name}}, {{phrase}, {phrase, phrase}}},
           render::Figure{name, name, [] { return "<svg></svg>"; }, {{"compared", name}}},
           render::Footnotes{}})
    document.add(block);
  document.conclude({name, {{name}, {name}}});
  EXPECT_EQ(printed().find('\x1B'), std::string::npos);
  const std::string html = page();
  for (const char* markup : {"<b>", "<run>", "\x1B"}) EXPECT_FALSE(has(html, markup));
}

TEST_F(Rendering, DrawsNoMoreFiguresThanAPageHolds) {
  size_t drawn = 0;
  for (size_t figure = 0; figure < render::kMostPageItems + 7; ++figure)
    document.add(render::Figure{"title", "", [&] { return std::to_string(++drawn); }});
  EXPECT_EQ(drawn, render::kMostPageItems);
  EXPECT_TRUE(has(page(), "and 7 more"));
}

}  // namespace
}  // namespace barecount::testing
