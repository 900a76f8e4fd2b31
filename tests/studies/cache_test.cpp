// The model's prefetcher runs one line past the last, and a page walk brings in a line of the page table.
#include "tests/studies/findings.h"

namespace barecount::testing {
namespace {

void expect_account(const Results& results, int64_t lines, int64_t prefetching, int64_t walks) {
  const Record account = the(results, "finding", {{"event", "l1d-replacements"}, {"surplus", ""}});
  SCOPED_TRACE(account.json());
  const Record causes = account.object("causes").value_or(account);
  EXPECT_EQ(account.number("lines"), lines);
  EXPECT_EQ(causes.number("prefetching"), prefetching);
  EXPECT_EQ(causes.number("page-walks"), walks);
  EXPECT_EQ(account.number("unexplained"), 0);
  EXPECT_EQ(account.number("surplus"), prefetching + walks);
}

TEST(Cache, AccountsForEveryLineAbove300) {
  const Results results = run_on("core2", {"cache", "-r", "1"});
  EXPECT_EQ(results.status, 0) << results.errors;
  expect_account(results, 300, 1, 1);
  EXPECT_EQ(the(results, "finding", {{"event", "l1d-load-misses"}, {"surplus", ""}}).number("unexplained"),
            0);
  EXPECT_TRUE(has(results.output, "l1d-replacements 300 +1 +1 0 0 302 301\n"));
}

// 4000 lines take 63 pages, which start within the first line of a page table, at its third entry.
TEST(Cache, AccountsForPageWalksOnAmd) {
  expect_account(run_on("zen4", {"cache", "-r", "1", "--param", "lines=4000"}), 4000, 1, (2 + 63 + 7) / 8);
}

TEST(Cache, SaysSoWhereThePrefetchersCannotBeTurnedOff) {
  const Results results = run_on("k8", {"cache", "-r", "1", "-e", "l1d-replacements"});
  const Record account = the(results, "finding", {{"surplus", ""}});
  EXPECT_EQ(account.number("unexplained"), 1);
  EXPECT_TRUE(has(account.text("evidence"), "the prefetchers could not be turned off"));
}

}  // namespace
}  // namespace barecount::testing
