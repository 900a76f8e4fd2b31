// Random programs whose counts follow from how they were put together.
#pragma once

#include <cstdint>
#include <string>

namespace barecount::testing {

struct Counts {
  int64_t instructions = 0, branches = 0, conditional = 0, taken = 0, far = 0, loads = 0, stores = 0, x87 = 0;
};

struct Generated {
  std::string code;  // For assemble().
  Counts counts;
};

Generated generate_program(unsigned seed, int width);

}  // namespace barecount::testing
