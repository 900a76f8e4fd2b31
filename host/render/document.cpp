#include "host/render/document.h"

#include <algorithm>

#include "host/render/markup.h"
#include "host/render/style.h"

namespace barecount::render {

Document::Document(Print print, std::string page_title)
    : print_(std::move(print)), title_(std::move(page_title)) {}

void Document::add(const Block& block, Medium medium) {
  constexpr size_t kMostHeldBytes = 64 << 10;
  if (medium != Medium::Page) text_.write(block);
  if (medium != Medium::Terminal && has_page()) page_.write(block);
  if (text_.size() >= kMostHeldBytes) flush();
}

size_t Document::flush() {
  const std::string text = text_.take();
  if (!text.empty()) print_(text);
  return static_cast<size_t>(std::ranges::count(text, '\n'));
}

void Document::conclude(const Checks& checks, Medium medium) {
  constexpr int64_t kMostFailuresShown = 10;
  HtmlWriter failures;
  const auto list = [&](std::string text) {
    const Sentence sentence{.phrase = std::move(text), .is_indented = true};
    failures.write(sentence);
    if (medium != Medium::Page) text_.write(sentence);
  };
  text_.write(Heading{"Failed"});
  const int64_t failed = checks.count(Check::Outcome::Failed);
  int64_t listed = 0;
  for (const Check& check : checks.list) {
    // The last line itself names a single failure.
    if (failed > 1 && check.outcome == Check::Outcome::Failed && ++listed <= kMostFailuresShown)
      list(check.text());
  }
  if (failed > kMostFailuresShown) list("and " + grouped(failed - kMostFailuresShown) + " more: see --tap");
  text_.write(Heading{});
  if (medium != Medium::Page) text_.write(Sentence{.phrase = checks.last_line(), .starts_paragraph = true});
  verdict_ = fmt::format("<div class=\"verdict {}\">{}{}</div>\n", checks.pass() ? "good" : "poor",
                         tagged("strong", checks.last_line()), failures.take());
}

std::string Document::take_page(const Invocation& invocation) {
  return fmt::format(
      kPageFrame, escape_for_html(title_), kPageStyle,
      "<p class=\"origin\">" + escape_for_html(invocation.text()) + "</p>\n" + verdict_ + page_.take());
}

}  // namespace barecount::render
