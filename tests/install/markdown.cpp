#include "tests/install/markdown.h"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "host/system/strings.h"

namespace barecount::testing {
namespace {

std::string anchor_of(const std::string& heading) {
  std::string anchor = lower_case(heading);
  std::ranges::replace(anchor, ' ', '-');
  std::erase_if(anchor,
                [](unsigned char letter) { return !std::isalnum(letter) && letter != '-' && letter != '_'; });
  return anchor;
}

void add_links(const std::string& line, std::vector<std::string>& links) {
  for (size_t at = line.find("]("); at != std::string::npos; at = line.find("](", at + 1)) {
    links.push_back(line.substr(at + 2, line.find(')', at) - at - 2));
  }
}

}  // namespace

MarkdownPage parse_markdown(const std::string& text) {
  MarkdownPage page;
  std::istringstream lines{text};
  std::string line, previous, heading;
  for (; std::getline(lines, line); previous = line) {
    if (line.starts_with("```")) {
      page.blocks.push_back({heading, true, line.substr(3), ""});
      while (std::getline(lines, line) && line != "```") page.blocks.back().text += line + '\n';
    } else if (line.starts_with("    ") && previous.empty()) {
      page.blocks.push_back({heading, false, "", line.substr(4) + '\n'});
      while (std::getline(lines, line) && !line.empty()) page.blocks.back().text += line.substr(4) + '\n';
    } else {
      if (line.starts_with('#')) {
        heading = line.substr(line.find(' ') + 1);
        page.anchors.push_back(anchor_of(heading));
      }
      add_links(line, page.links);
    }
  }
  return page;
}

}  // namespace barecount::testing
