// Failure as a value. The reason is a sentence fragment, ready for the report.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "kernel/core/base/text.h"

namespace barecount {

// It has room for a sentence around a name of 255 bytes.
using Reason = Text<480>;

struct Failure {
  Reason reason;
};

template <class... Parts>
Failure fail(const Parts&... parts) {
  return {Reason::of(parts...)};
}

template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(const Failure& failure) : failure_(failure) {}

  bool ok() const { return value_.has_value(); }
  T& value() { return *value_; }
  const T& value() const { return *value_; }
  const Failure& failure() const { return *failure_; }
  std::string_view reason() const { return failure_ ? failure_->reason.view() : std::string_view{}; }

 private:
  std::optional<T> value_;
  std::optional<Failure> failure_;
};

struct Done {};
using Status = Result<Done>;

}  // namespace barecount

// Yields the value of a Result, or returns its failure from the enclosing function. Each use has a variable
// of its own, so that they can nest.
#define TRY(expression) TRY_NUMBERED(expression, __COUNTER__)
#define TRY_NUMBERED(expression, number) TRY_IN(expression, number)
#define TRY_IN(expression, number)                           \
  ({                                                         \
    auto tried##number = (expression);                       \
    if (!tried##number.ok()) return tried##number.failure(); \
    std::move(tried##number.value());                        \
  })
