// Users' text as HTML.
#pragma once

#include <fmt/core.h>

#include <string>

#include "host/system/terminal.h"

namespace barecount {

// Safe as the text of an element or of a quoted attribute.
inline std::string escape_for_html(std::string_view text) {
  std::string safe;
  for (const char letter : escape_for_terminal(text)) {
    const bool is_markup = std::string_view{"<>&\"'"}.find(letter) != std::string_view::npos;
    safe += !is_markup      ? std::string{letter}
            : letter == '<' ? "&lt;"
            : letter == '>' ? "&gt;"
                            : fmt::format("&#{};", +letter);
  }
  return safe;
}

// An element that holds `text`, escaped.
inline std::string tagged(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escape_for_html(text));
}

}  // namespace barecount
