#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "host/render/document.h"

#define EXPECT_HOLDS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, std::string{text})

// What `add` puts into a document, as a terminal shows it, with each run of spaces as one.
inline std::string squeezed_text(const auto& add) {
  std::string text;
  barecount::render::Document document{[&](std::string_view more) { text += more; }};
  add(document);
  document.flush();
  text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
             text.end());
  return text;
}
