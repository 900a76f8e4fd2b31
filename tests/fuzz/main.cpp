// libFuzzer's entry points. FUZZ_TARGET names the target, and its seeds go to the folder FUZZ_SEEDS.
#include <cstdlib>

#include "tests/fuzz/target.h"

namespace {

const barecount::fuzz::Target* target;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace barecount;
  const char* name = std::getenv("FUZZ_TARGET");
  if (name == nullptr || !fuzz::targets().contains(name))
    throw InputError{"set FUZZ_TARGET to a target that docs/internals/testing.md names"};
  target = &fuzz::targets()[name];
  if (const char* folder = std::getenv("FUZZ_SEEDS")) {
    unsigned number = 0;
    for (const std::string& seed : target->seeds())
      write_file(Path{folder} / ("seed-" + std::to_string(++number)), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  target->check({reinterpret_cast<const char*>(data), size});
  return 0;
}
