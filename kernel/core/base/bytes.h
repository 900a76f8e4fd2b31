// Bounded reads from data that may be damaged.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace barecount {

using Bytes = std::span<const uint8_t>;

inline std::optional<Bytes> slice(Bytes bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return std::nullopt;
  return bytes.subspan(static_cast<size_t>(offset), static_cast<size_t>(size));
}

template <class T>
std::optional<T> read_at(Bytes bytes, uint64_t offset) {
  constexpr size_t kBytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may well be a pointer.
  const auto source = slice(bytes, offset, kBytes);
  if (!source) return std::nullopt;
  T value;
  __builtin_memcpy(&value, source->data(), kBytes);
  return value;
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

// As it lies in memory, so numbers are little-endian.
template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace barecount
