// What compare's page uses until it is a document.
#pragma once

#include "host/render/markup.h"
#include "host/render/style.h"

namespace barecount {

inline std::string escaped(std::string_view text) { return escape_for_html(text); }

inline std::string legend_key(std::string_view style, std::string_view words) {
  return fmt::format(R"(<i class="{}"></i>{})", style, escaped(words));
}

inline std::string html_document(std::string_view title, std::string_view body) {
  return fmt::format(render::kPageFrame, escaped(title), render::kPageStyle, body);
}

}  // namespace barecount
