#include "host/render/outputs.h"

#include "host/system/files.h"

namespace barecount::render {

void withdraw_old_tap(const OutputOptions& options) {
  if (!options.tap || *options.tap == "-" || !is_regular_file(*options.tap)) return;
  if (!read_some(open_input(*options.tap), "--tap").starts_with(kTapVersion)) return;
  OutputFile tap{*options.tap};
  tap.write(std::string{kTapVersion} + "Bail out! barecount stopped before it had made its checks\n");
  tap.commit();
}

Outputs::Outputs(std::string title, const OutputOptions& options, bool is_output_taken)
    : invocation_(options.invocation),
      page_(open_output(options.html, "--html")),
      tap_(open_output(options.tap, "--tap")),
      document_([descriptor = is_output_taken || takes_standard_output(page_) || takes_standard_output(tap_)
                                  ? STDERR_FILENO
                                  : STDOUT_FILENO](
                    std::string_view text) { write_all(descriptor, text, "the table"); },
                page_ ? std::move(title) : "") {}

int Outputs::finish(const Checks& checks, bool says_verdict) {
  document_.add(Footnotes{});
  if (says_verdict || checks.count(Check::Outcome::Failed) != 0)
    document_.conclude(checks, says_verdict ? Medium::Both : Medium::Page);
  // The files come first, since the terminal's reader may have gone.
  if (tap_) tap_->write(checks.tap());
  if (page_) page_->write(document_.take_page(invocation_));
  if (tap_) tap_->commit();
  if (page_) page_->commit();
  document_.flush();
  return checks.pass() ? 0 : 1;
}

}  // namespace barecount::render
