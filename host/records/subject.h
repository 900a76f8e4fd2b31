// What a count is of: the key of every join and series.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/core/results/records.h"

namespace barecount {

struct Subject {
  // A part with no name is other text, such as the start of one snippet among several.
  struct Swept {
    std::string name, value;

    auto operator<=>(const Swept&) const = default;  // NOLINT(modernize-use-nullptr): it flags the implied 0.
  };
  enum class Code : bool { Shortened, Whole };

  // A core with no type is left out unless `names_core`.
  static Subject of(const CountRecord& count, bool names_core);

  // "loop", or "fib (2) [n=20, parse, core 2, pages=2m]".
  std::string text(Code code = Code::Shortened) const;
  // What all points share that differ only in this swept value.
  Subject without_swept(size_t index) const;

  auto operator<=>(const Subject&) const = default;  // NOLINT(modernize-use-nullptr)

  std::string label, name;  // "fib (2)" and "fib".
  std::vector<std::string> arguments = {};
  std::string inputs = {};  // Their hash.
  std::vector<Swept> swept = {};
  std::string snippet = {};
  std::string region = {};  // Empty for the whole program, and for a snippet's copies.
  std::vector<std::string> conditions = {};
  std::optional<unsigned> core = {};
  CoreType core_type = CoreType::Uniform;
};

}  // namespace barecount
