#include "kernel/machine/screen/pager.h"

namespace barecount {

Pager::Pager(Console& console, std::string_view table, std::string_view summary, std::string_view records,
             uint64_t run)
    : console_(console),
      table_(table),
      summary_(take_lines(summary, console.text_rows() / 2)),
      codes_(console.code_place() == CodePlace::Nowhere ? std::string_view{} : records, run),
      page_rows_(std::max<size_t>(1, console.text_rows() - count_lines(summary_))),
      text_pages_(
          static_cast<unsigned>(std::max<size_t>(1, (count_lines(table) + page_rows_ - 1) / page_rows_))),
      steps_(console.code_place() == CodePlace::BesideText ? std::max(text_pages_, codes_.count())
                                                           : text_pages_ + codes_.count()) {}

void Pager::show_next() {
  const bool is_beside = console_.code_place() == CodePlace::BesideText;
  const unsigned page = step_++ % (is_beside ? text_pages_ : steps_);
  if (page < text_pages_) {
    show_text(page, console_.code_place() == CodePlace::Nowhere
                        ? "QR codes need a graphics mode, which this boot does not have."
                        : "The same results follow as QR codes.");
  }
  if (codes_.count() != 0 && (is_beside || page >= text_pages_)) show_code();
}

void Pager::show_last() { show_text(0, "The pages have stopped."); }

void Pager::show_text(unsigned page, std::string_view status) {
  std::string_view text = table_;
  take_lines(text, page * page_rows_);
  console_.show(Text<kScreenColumns>::of("barecount: page ", page + 1, " of ", text_pages_),
                take_lines(text, page_rows_), summary_, status);
}

// Each round has another mask, so a page that a reader cannot find comes back as a different picture.
void Pager::show_code() {
  const QrCode code{codes_.next(), codes_shown_++ / codes_.count() % QrCode::kMasks};
  console_.show(code, Text<kScreenColumns>::of("QR code ", codes_.number(), " of ", codes_.count(),
                                               ". Photograph each, then run: barecount read PHOTO..."));
}

}  // namespace barecount
