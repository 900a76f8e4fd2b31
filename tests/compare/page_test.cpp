// The page, as headless Chromium understands it.
#include <unistd.h>

#include "tests/compare/fixtures.h"

namespace barecount::testing {
namespace {

// Written after a copy of the page, in place of its policy, so that any script from a name would run too.
constexpr const char* kProbe = R"js(<script id="probe">
const all = selector => [...document.querySelectorAll(selector)];
const width = cause => document.querySelector('article rect.' + cause).getBoundingClientRect().width;
const facts = [
  'name ' + JSON.stringify(all('tbody td')[0].textContent == '<script>'),
  'injected ' + all('script:not(#probe), img, b').length,
  'fetched ' + all('[src], link, a:not([href^="#"])').length,
  'rows ' + all('tbody tr').length,
  'ratio ' + (width('interrupts') / width('unexplained')).toFixed(1),
  'bins ' + all('rect.baseline, rect.compared').length,
  'points ' + all('figure circle').length];
document.title = facts.join(', ');
</script>)js";

TEST_F(Comparison, WritesAPageInWhichNamesStayText) {
  const std::string markup = "</title></svg><img src=x><b>\\u001b[31m";
  const std::string baseline = machine("hardware", "'hypervisor':'" + markup + "'") +
                               count_of("instructions", "1000") + count_of(markup, "1") + all_effects() +
                               effect(markup, "0", "'points':[[1,1]]");
  const std::string other = machine("linux") +
                            record("program", "'benchmark':'walk','notes':['" + markup + "']") +
                            count_of("instructions", "1400", "'doses':{'interrupts':{'samples':[300]}}") +
                            count_of(markup, "1") + count_of(markup + '2', "1");
  const Results results = compare(
      {replaced(baseline, "walk", "<script>"), replaced(other, "walk", "<script>")}, {"--html", "page.html"});
  ASSERT_EQ(results.status, 0) << results.errors;
  EXPECT_EQ(results.output.find('\x1B'), std::string::npos);
  const std::string page = read_text(folder / "page.html");
  EXPECT_TRUE(has(page, "default-src 'none'"));
  write_file(folder / "probed.html", replaced(page, "Content-Security-Policy", "none") + kProbe);

  Words chromium{"chromium",
                 "--headless",
                 "--disable-gpu",
                 "--disable-quic",
                 "--no-first-run",
                 "--disable-background-networking",
                 "--disable-component-update",
                 "--disable-sync",
                 "--user-data-dir=" + (folder / "profile").string(),
                 "--dump-dom",
                 "probed.html"};
  if (geteuid() == 0) chromium.insert(chromium.begin() + 1, "--no-sandbox");
  const Finished browser = run_to_end({chromium, {}, folder.path()}, kTimeLimit);
  EXPECT_TRUE(has(browser.output,
                  "<title>name true, injected 0, fetched 0, rows 2, ratio 3.0, bins 2, points 4</title>"))
      << browser.errors;
}

}  // namespace
}  // namespace barecount::testing
