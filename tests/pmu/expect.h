#pragma once

#include <gtest/gtest.h>

#include <string>

#define EXPECT_HOLDS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, std::string{text})
