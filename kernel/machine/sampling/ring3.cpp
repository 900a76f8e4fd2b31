#include "kernel/machine/sampling/ring3.h"

namespace barecount {
namespace {

// Intel SDM vol. 3A, "Exception and Interrupt Vectors".
std::string_view vector_name(unsigned vector) {
  switch (vector) {
    case 0: return "divide error";
    case 1: return "debug trap";
    case 3: return "breakpoint";
    case 4: return "overflow";
    case 5: return "bound range exceeded";
    case 6: return "invalid opcode";
    case 8: return "double fault";
    case 11: return "segment not present";
    case 12: return "stack fault";
    case 13: return "general protection fault";
    case kPageFaultVector: return "page fault";
    case 16: return "x87 floating-point error";
    case 17: return "alignment check";
    case 18: return "machine check";
    case 19: return "SIMD floating-point exception";
    default: return vector < 32 ? "exception" : "interrupt";
  }
}

}  // namespace

void put(Sink& sink, const Exception& exception) {
  print(sink, vector_name(exception.vector), " (vector ", exception.vector, ") at instruction ",
        Hex{exception.instruction});
  if (exception.vector != kPageFaultVector) return;
  constexpr uint64_t kWrite = 1 << 1, kFetch = 1 << 4;
  const std::string_view access = exception.error_code & kFetch   ? "executing"
                                  : exception.error_code & kWrite ? "writing"
                                                                  : "reading";
  print(sink, ", ", access, " address ", Hex{exception.address});
}

}  // namespace barecount
