#include "host/html/document.h"

#include <fmt/core.h>

#include "host/html/style.h"
#include "host/system/terminal.h"

namespace barecount {

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : harmless(text)) {
    const bool is_markup = std::string_view{"<>&\"'"}.find(letter) != std::string_view::npos;
    safe += !is_markup      ? std::string{letter}
            : letter == '<' ? "&lt;"
            : letter == '>' ? "&gt;"
                            : fmt::format("&#{};", +letter);
  }
  return safe;
}

std::string tagged(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escaped(text));
}

std::string legend_key(std::string_view style, std::string_view words) {
  return fmt::format(R"(<i class="{}"></i>{})", style, escaped(words));
}

std::string html_document(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title><style>{1}</style></head><body>
<h1>{0}</h1>{2}</body></html>
)",
                     escaped(title), kPageStyle, body);
}

}  // namespace barecount
