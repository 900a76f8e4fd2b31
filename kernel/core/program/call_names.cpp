#include "kernel/core/program/call_names.h"

namespace barecount {
namespace {

// The Makefile makes these lines from Linux's <asm/unistd.h>.
#define CALL(name, number) \
  case number: return #name;

const char* name_in_i386(uint64_t number) {
  switch (number) {
#include "calls32.inc"
    default: return "";
  }
}

const char* name_in_x86_64(uint64_t number) {
  switch (number) {
#include "calls64.inc"
    default: return "";
  }
}

#undef CALL

}  // namespace

std::string_view system_call_name(Width abi, uint64_t number) {
  return abi == Width::Bits32 ? name_in_i386(number) : name_in_x86_64(number);
}

}  // namespace barecount
