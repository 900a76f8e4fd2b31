// Conditions: disturbances and states of the machine that are an experiment's input.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kernel/core/base/fixed_vector.h"
#include "kernel/core/base/result.h"
#include "kernel/core/cpu/prefetchers.h"

namespace barecount {

enum class Condition : uint8_t {
  Interrupts,
  Faults,
  Pages,
  Tlb,
  Cache,
  Prefetch,
  SpecLockMap,
  SmiFreeze,
  VmExits,
  Overflow
};
inline constexpr size_t kConditionCount = 10;
inline constexpr size_t kMaxValuesOfCondition = 32, kMaxVariants = 1024;
inline constexpr uint64_t kMaxDose = 1'000'000'000;

struct ConditionKind {
  Condition condition;
  std::string_view name;
  std::string_view values;  // Between commas. N stands for a number.
  std::string_view meaning;
};

std::span<const ConditionKind, kConditionCount> condition_kinds();

// One value, or none, for each condition. The values point into the plan.
class Conditions {
 public:
  std::string_view& operator[](Condition condition) { return values_[static_cast<size_t>(condition)]; }
  std::string_view operator[](Condition condition) const { return values_[static_cast<size_t>(condition)]; }

  bool has(Condition condition) const { return !(*this)[condition].empty(); }
  bool is(Condition condition, std::string_view word) const {
    return equal_ignoring_case((*this)[condition], word);
  }
  std::optional<uint64_t> number(Condition condition) const { return parse_digits((*this)[condition], 10); }
  uint64_t page_bytes() const;
  bool operator==(const Conditions&) const = default;

 private:
  std::array<std::string_view, kConditionCount> values_{};
};

// As in a plan, in lower case.
void put(Sink& sink, const Conditions& conditions);

// Several values for each condition. Every combination of them is a variant.
class Sweep {
 public:
  // "interrupts=0,100 pages=2m", or "none".
  static Result<Sweep> parse(std::string_view text);

  // Takes the other's values for each condition that it names.
  Status override_with(const Sweep& other);

  size_t variants() const;
  Conditions variant(size_t index) const;

  friend void put(Sink& sink, const Sweep& sweep);

 private:
  Status add(const ConditionKind& kind, std::string_view value);
  Status check_size() const;

  std::array<FixedVector<std::string_view, kMaxValuesOfCondition>, kConditionCount> values_;
};

// Removes and returns the next word, or "=". Spaces and commas separate words.
std::string_view take_token(std::string_view& text);

}  // namespace barecount
