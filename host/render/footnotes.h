// Numbers the footnotes of a document.
#pragma once

#include <map>
#include <utility>

#include "host/render/blocks.h"

namespace barecount::render {

class FootnoteList {
 public:
  // The phrase's text, with a mark such as [1] for each of its footnotes.
  std::string marked(const Phrase& phrase) {
    std::string text;
    size_t done = 0;
    for (const auto& [position, note] : phrase.footnotes) {
      const auto [entry, is_new] = numbers_.try_emplace(note, numbers_.size() + 1);
      const std::string mark = '[' + std::to_string(entry->second) + ']';
      if (is_new) lines_.emplace_back(mark).append(" ").append(note);
      text.append(phrase.text, done, position - done);
      text += text.empty() ? mark : ' ' + mark;
      done = position;
    }
    return text.append(phrase.text, done);
  }

  // "[1] NOTE" for each. Numbers then start again.
  std::vector<std::string> take() {
    numbers_.clear();
    return std::exchange(lines_, {});
  }

 private:
  std::map<std::string, size_t> numbers_;
  std::vector<std::string> lines_;
};

}  // namespace barecount::render
