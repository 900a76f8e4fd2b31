// As much of Markdown as the manual uses.
#pragma once

#include <string>
#include <vector>

#include "host/system/files.h"

namespace barecount::testing {

struct CodeBlock {
  std::string heading;  // The last one above it.
  bool is_fenced = false;
  std::string info;  // What follows the opening fence.
  std::string text;
};

struct MarkdownPage {
  std::vector<std::string> anchors;  // Of its headings, as GitHub makes them.
  std::vector<std::string> links;
  std::vector<CodeBlock> blocks;
};

MarkdownPage parse_markdown(const std::string& text);

}  // namespace barecount::testing
