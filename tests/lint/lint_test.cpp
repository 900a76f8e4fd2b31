// Each lint finds a fault that is planted for it.
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

class Lint : public ::testing::Test {
 protected:
  void put(const Path& name, const std::string& text) const {
    create_directories((tree / name).parent_path());
    write_file(tree / name, text);
  }

  void add_include(const Path& name, const Path& included) const {
    if (!exists(tree / included)) put(included, "");
    put(name, "#include <vector>\n#include \"" + included.string() + "\"\n");
  }

  Finished run(const std::string& script, Words words = {}) const {
    words.insert(words.begin(), absolute(Path{"tests/lint"} / script));
    return run_to_end({.words = words, .folder = tree.path()}, kTimeLimit);
  }

  Finished tidy(const std::string& first, const std::string& second) const {
    put(".clang-tidy", read_text(".clang-tidy"));
    put("host/a/first.cpp", first);
    put("host/a/second.cpp", second);
    create_directories(tree / "build");
    return run("tidy", {"build/passed", "host/a/first.cpp", "host/a/second.cpp", "--", "-std=c++20", "-I.",
                        "-Wall", "-Werror"});
  }

  void expect_finding(const Finished& lint, const std::string& place, const std::string& check) const {
    EXPECT_NE(lint.status, 0);
    EXPECT_TRUE(has(lint.output, place));
    EXPECT_TRUE(has(lint.output, check));
    EXPECT_FALSE(exists(tree / "build/passed"));
  }

  TemporaryFolder tree;
};

TEST_F(Lint, FindsACycleThroughThreeFolders) {
  add_include("host/a/a.cpp", "host/b/b.h");
  add_include("host/b/b.cpp", "host/b/c/c.h");
  add_include("host/b/c/c.h", "kernel/core/base/base.h");
  const Finished one_way = run("includes");
  EXPECT_EQ(one_way.status, 0) << one_way.output << one_way.errors;

  add_include("host/b/c/c.cpp", "host/a/a.h");
  const Finished cycle = run("includes");
  EXPECT_EQ(cycle.status, 1);
  EXPECT_TRUE(has(cycle.output, "host/b/c/c.cpp:2: includes host/a/a.h, on a cycle of 3 folders"));
  EXPECT_FALSE(has(cycle.output, "base.h"));
}

TEST_F(Lint, FindsAnIncludeThatLeavesTheCoreHoweverItIsSpelt) {
  put("host/a.h", "");
  put("kernel/machine/port.h", "");
  for (const std::string name :
       {"\"kernel/machine/port.h\"", "<kernel/machine/port.h>", "\"../../machine/port.h\""}) {
    put("kernel/core/base/text.h", "#  include " + name + "\n");
    const Finished lint = run("includes");
    EXPECT_EQ(lint.status, 1);
    EXPECT_TRUE(has(lint.output, "text.h:1: includes kernel/machine/port.h, which is outside kernel/core"));
  }
}

TEST_F(Lint, PassesCleanSourcesAndListsTheirHeaders) {
  put("host/b/b.h", "int one();\n");
  const Finished lint = tidy("int two() { return 2; }", "#include \"host/b/b.h\"\nint one() { return 1; }\n");
  EXPECT_EQ(lint.status, 0) << lint.output << lint.errors;
  EXPECT_TRUE(exists(tree / "build/passed"));
  EXPECT_TRUE(has(read_text(tree / "build/passed.d"), "host/b/b.h"));
}

TEST_F(Lint, NamesTheSourceOrHeaderOfAFinding) {
  expect_finding(tidy("\n\n\n", "\nint* none() { return 0; }\n"), "host/a/second.cpp:2:", "use-nullptr");
  put("host/b/b.h", "inline int* none() { return 0; }\n");
  expect_finding(tidy("", "#include \"host/b/b.h\"\n"), "host/b/b.h:1:", "use-nullptr");
}

// clang-tidy would miss these in a unit that included its sources.
TEST_F(Lint, KeepsTheChecksThatLookOnlyAtTheMainFile) {
  expect_finding(tidy("", "constexpr int kIdle = 1;\n"), "second.cpp:1:", "unused-const-variable");
  expect_finding(tidy("static inline void idle() {}\n", ""), "first.cpp:1:", "unused-function");
  expect_finding(tidy("", "namespace n { int f(); }\nusing n::f;\n"), "second.cpp:2:", "unused-using-decls");
}

TEST_F(Lint, FindsAUsingDeclarationThatOnlyAnotherSourceUses) {
  const std::string declaration = "namespace n { int f(); }\nusing n::f;\n";
  expect_finding(tidy(declaration, declaration + "int g() { return f(); }\n"),
                 "first.cpp:2:", "unused-using-decls");
}

}  // namespace
}  // namespace barecount::testing
