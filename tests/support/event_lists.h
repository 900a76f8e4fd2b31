// The skip for tests that take names and codes from Linux 6.12's event lists.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>

// Debian 12 has that version only among its security updates. Linux 6.1 has no list for Zen 5.
#define SKIP_IF_EVENT_LISTS_ARE_OLD()                  \
  if (!std::filesystem::exists(PMU_EVENTS "/amdzen5")) \
  GTEST_SKIP() << "the event lists are too old: add Debian's security updates to apt's sources"
