// A command's document, with the files that --html and --tap name.
#pragma once

#include "host/render/document.h"
#include "host/system/output_file.h"

namespace barecount::render {

struct OutputOptions {
  std::optional<Path> html = {}, tap = {};
  Invocation invocation = {};
};

// Makes an earlier run's TAP file fail, so that it cannot pass for a command that is refused or killed.
void withdraw_old_tap(const OutputOptions& options);

class Outputs {
 public:
  // Opens the files at once, so that a bad path is refused before the work. The text goes to standard output
  // unless one of them, or another file of the command, has taken that.
  Outputs(std::string title, const OutputOptions& options, bool is_output_taken);

  Document& document() { return document_; }

  // Ends the document, writes the files, and returns the exit status, which like the TAP follows the checks.
  // Without `says_verdict`, only a page gets the last line, and only if a check failed.
  int finish(const Checks& checks, bool says_verdict);

 private:
  Invocation invocation_;
  std::optional<OutputFile> page_, tap_;
  Document document_;
};

}  // namespace barecount::render
