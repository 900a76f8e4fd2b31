// The plan: which programs to run, and what to count. docs/plans.md gives the format.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "kernel/core/base/result.h"
#include "kernel/core/plan/boot_settings.h"
#include "kernel/core/plan/settings.h"

namespace barecount {

inline constexpr size_t kMaxPlanBytes = size_t{4} << 20;
inline constexpr size_t kMaxNameBytes = 255;
inline constexpr size_t kMaxArgumentBytes = size_t{128} << 10;

// A plan as Notepad or TextEdit saves it: turns UTF-16 into UTF-8, and curly quotes, long dashes and hard
// spaces into what was typed, all in place.
Result<std::string_view> plain_plan_text(std::span<char> file);

// A name, and the number that RunLabels may add to it.
using RunLabel = Text<kMaxNameBytes + 16>;

struct Run {
  unsigned line = 0;
  Text<kMaxNameBytes> program;  // A file in the image's programs folder.
  Text<kMaxNameBytes> name;     // Its argv[0].
  RunLabel label;               // Its name in reports.
  std::string_view arguments;   // Words, still quoted: read them with take_word.
  Settings settings;
};

// A `run` line, or a line with a mistake.
struct Step {
  unsigned line;
  Result<Run> run;
};

class PlanReader {
 public:
  explicit PlanReader(std::string_view text);
  std::optional<Step> next();
  // Whole once next() has run out.
  const BootSettings& boot_settings() const { return boot_settings_; }

 private:
  std::string_view rest_;
  unsigned line_ = 0;
  Settings settings_;
  bool has_unused_files_ = false, has_unused_environment_ = false;
  BootSettings boot_settings_;
};

}  // namespace barecount
