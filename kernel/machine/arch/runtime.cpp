// What the compiler and the standard headers expect to find.
#include <cstddef>
#include <cstdint>

#include "kernel/machine/arch/fault.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void* memset(void* target, int byte, size_t size) {
  void* next = target;
  size_t words = size / sizeof(uintptr_t), rest = size % sizeof(uintptr_t);
  const uintptr_t pattern = UINTPTR_MAX / 0xFF * static_cast<uint8_t>(byte);
  asm volatile("rep stos%z2" : "+D"(next), "+c"(words) : "a"(pattern) : "memory");
  asm volatile("rep stosb" : "+D"(next), "+c"(rest) : "a"(pattern) : "memory");
  return target;
}

void* memcpy(void* target, const void* source, size_t size) {
  void* next = target;
  size_t words = size / sizeof(uintptr_t), rest = size % sizeof(uintptr_t);
  asm volatile("rep movs%z2" : "+D"(next), "+S"(source), "+c"(words) : : "memory");
  asm volatile("rep movsb" : "+D"(next), "+S"(source), "+c"(rest) : : "memory");
  return target;
}

void* memmove(void* target, const void* source, size_t size) {
  if (reinterpret_cast<uintptr_t>(target) - reinterpret_cast<uintptr_t>(source) >= size) {
    return memcpy(target, source, size);
  }
  while (size-- > 0) static_cast<uint8_t*>(target)[size] = static_cast<const uint8_t*>(source)[size];
  return target;
}

int memcmp(const void* left, const void* right, size_t size) {
  for (size_t at = 0; at < size; ++at) {
    const int difference = static_cast<const uint8_t*>(left)[at] - static_cast<const uint8_t*>(right)[at];
    if (difference != 0) return difference;
  }
  return 0;
}

const void* memchr(const void* bytes, int byte, size_t size) {
  for (const auto* at = static_cast<const uint8_t*>(bytes); size-- > 0; ++at) {
    if (*at == static_cast<uint8_t>(byte)) return at;
  }
  return nullptr;
}

size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

void __cxa_pure_virtual() {
  barecount::stop("the kernel called a pure virtual function. Please report this");
}

void abort() { barecount::stop("the kernel aborted. Please report this"); }
}

namespace std {

void __throw_out_of_range_fmt(const char*, ...) {
  barecount::stop("the kernel read past a text's end. Please report this");
}

}  // namespace std
// NOLINTEND(bugprone-reserved-identifier)
