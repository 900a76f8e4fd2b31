// A report, built once for the terminal, a page and TAP. Each block is printed as it is added, so a long run
// shows its rows as they come and a long table needs no memory.
#pragma once

#include <functional>

#include "host/render/checks.h"
#include "host/render/html.h"
#include "host/render/text.h"
#include "host/system/invocation.h"

namespace barecount::render {

class Document {
 public:
  using Print = std::function<void(std::string_view)>;

  // `print` gets the terminal's text, in whole lines. With no title there is no page.
  explicit Document(Print print, std::string page_title = {});

  void add(const Block& block, Medium medium = Medium::Both);
  bool has_page() const { return !title_.empty(); }
  // Prints what has been added. Returns the number of lines. Large amounts are printed without it.
  size_t flush();

  // Adds the first checks that failed, and the last line. The page has them at its top.
  void conclude(const Checks& checks, Medium medium = Medium::Both);
  std::string take_page(const Invocation& invocation);

 private:
  Print print_;
  std::string title_, verdict_;
  TextWriter text_;
  HtmlWriter page_;
};

}  // namespace barecount::render
