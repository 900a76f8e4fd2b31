// A benchmark's expected counts, summary and parameter, from the ELF notes that bench/bench.inc makes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kernel/core/base/bytes.h"
#include "kernel/core/base/result.h"

namespace barecount {

struct Parameter {
  std::string_view name;
  uint64_t value = 0, least = 0, most = 0;
  const uint8_t* word = nullptr;  // Where the value stands in the file.
};

inline constexpr uint32_t kCopiesNote = 8, kHarnessNote = 16, kHarnessInMemoryNote = 17;

class Notes {
 public:
  Notes() = default;
  explicit Notes(Bytes segment);

  bool empty() const;
  // The count of a portable event, at the parameter's value in this file.
  std::optional<uint64_t> expected(std::string_view event) const;
  std::string_view summary() const;
  std::optional<Parameter> parameter() const;
  // The CPU feature without which it cannot run. Empty for most.
  std::string_view needed_feature() const;
  // For a program that --asm built: its second region has this many more copies of the code than its first.
  std::optional<uint64_t> copies() const { return copies_; }
  // For such a program whose harness takes orders: the pauses that those copies pass.
  std::optional<uint64_t> harness_pauses() const;
  // The snippet left the harness too few registers.
  bool harness_uses_memory() const;

 private:
  Bytes segment_;
  std::optional<uint64_t> copies_;  // Each sample asks for it.
};

// `parameter` is from the notes of `original`. Fills `copy`, which has the same size.
Status copy_with_parameter(Bytes original, const Parameter& parameter, uint64_t value,
                           std::span<uint8_t> copy);

}  // namespace barecount
