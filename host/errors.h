// The two ways in which a command ends early. main prints what() as one line.
#pragma once

#include <stdexcept>
#include <string>

namespace barecount {

// Bad usage or input: exit status 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The run itself failed: exit status 1.
struct RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The value of one of the kernel's Results. Its failure is bad input, and is reported after `prefix`.
template <class Result>
auto value_or_refuse(const Result& result, const std::string& prefix = "") {
  if (!result.ok()) throw InputError{prefix + std::string{result.reason()}};
  return result.value();
}

}  // namespace barecount
