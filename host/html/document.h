// An HTML page with no script and nothing to fetch.
#pragma once

#include <string>

namespace barecount {

// Safe as the text of an element or of a quoted attribute.
std::string escaped(std::string_view text);
// An element that holds `text`, escaped.
std::string tagged(std::string_view tag, std::string_view text);
// A swatch of the class `style`, and what it stands for.
std::string legend_key(std::string_view style, std::string_view words);

// `title` is text, and `body` is HTML.
std::string html_document(std::string_view title, std::string_view body);

}  // namespace barecount
