#include "kernel/machine/screen/pager.h"

namespace barecount {

namespace {

constexpr unsigned kStepsOfAnswer = 4;

std::string_view pinned_part(const Console& console, std::string_view summary) {
  return take_lines(summary, console.text_rows() / 2);
}

}  // namespace

size_t Pager::page_rows(const Console& console, std::string_view summary) {
  return std::max<size_t>(1, console.text_rows() - count_lines(pinned_part(console, summary)));
}

Pager::Pager(Console& console, PagedText text, std::string_view records, uint64_t run)
    : console_(console),
      text_{text.answers, text.table, pinned_part(console, text.summary)},
      codes_(console.code_place() == CodePlace::Nowhere ? std::string_view{} : records, run),
      page_rows_(page_rows(console, text.summary)),
      answer_pages_(count_pages({text.answers, {}, {}})),
      text_pages_(std::max(count_pages(text), 1U)),
      text_steps_(text_pages_ + (kStepsOfAnswer - 1) * answer_pages_),
      steps_(console.code_place() == CodePlace::BesideText ? std::max(text_steps_, codes_.count())
                                                           : text_steps_ + codes_.count()) {}

std::string_view Pager::take_page(PagedText& rest) const {
  if (rest.answers.empty()) return take_lines(rest.table, page_rows_);
  std::string_view after = rest.answers;
  std::string_view page = take_lines(after, page_rows_);
  const size_t blank = after.empty() || after.starts_with('\n') ? std::string_view::npos : page.rfind("\n\n");
  if (blank != std::string_view::npos) page = page.substr(0, blank + 1);
  rest.answers.remove_prefix(page.size());
  return page;
}

unsigned Pager::count_pages(PagedText text) const {
  unsigned pages = 0;
  while (!take_page(text).empty()) ++pages;
  return pages;
}

void Pager::show_next() {
  const bool is_beside = console_.code_place() == CodePlace::BesideText;
  const unsigned step = step_++ % (is_beside ? text_steps_ : steps_);
  const unsigned page =
      step < kStepsOfAnswer * answer_pages_ ? step / kStepsOfAnswer : step - (text_steps_ - text_pages_);
  if (page < text_pages_) {
    show_text(page, console_.code_place() == CodePlace::Nowhere
                        ? "QR codes need a graphics mode, which this boot does not have."
                        : "The same results follow as QR codes.");
  }
  if (codes_.count() != 0 && (is_beside || page >= text_pages_)) show_code();
}

void Pager::show_last() { show_text(0, "The pages have stopped."); }

void Pager::show_text(unsigned page, std::string_view status) {
  PagedText rest = text_;
  for (unsigned skipped = 0; skipped < page; ++skipped) take_page(rest);
  console_.show(Text<kScreenColumns>::of("barecount: page ", page + 1, " of ", text_pages_), take_page(rest),
                text_.summary, status);
}

// Each round has another mask, so a page that a reader cannot find comes back as a different picture.
void Pager::show_code() {
  const QrCode code{codes_.next(), codes_shown_++ / codes_.count() % QrCode::kMasks};
  console_.show(code, Text<kScreenColumns>::of("QR code ", codes_.number(), " of ", codes_.count(),
                                               ". Photograph each, then run: barecount read PHOTO..."));
}

}  // namespace barecount
