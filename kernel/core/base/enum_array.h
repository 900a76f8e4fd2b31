// Enums that have a name for each enumerator, and arrays that they index.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace barecount {

// Its enumerators count from 0, and names_of() gives their names in that order.
template <class Enum>
concept NamedEnum = requires(Enum value) {
  names_of(value).size();
};

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<size_t>(value)];
}

template <NamedEnum Enum>
inline constexpr auto kEvery = [] {  // NOLINT(bugprone-dynamic-static-initializers): it is constexpr.
  std::array<Enum, names_of(Enum{}).size()> values{};
  for (size_t index = 0; index < values.size(); ++index) values[index] = static_cast<Enum>(index);
  return values;
}();

template <NamedEnum Enum>
constexpr std::optional<Enum> enumerator_named(std::string_view name) {
  for (const Enum value : kEvery<Enum>) {
    if (name_of(value) == name) return value;
  }
  return std::nullopt;
}

template <NamedEnum Enum, class T, Enum kLast = kEvery<Enum>.back()>
struct EnumArray {
  std::array<T, static_cast<size_t>(kLast) + 1> values{};

  T& operator[](Enum index) { return values[static_cast<size_t>(index)]; }
  const T& operator[](Enum index) const { return values[static_cast<size_t>(index)]; }
};

template <class... Names>
constexpr std::array<std::string_view, sizeof...(Names)> name_list(Names... names) {
  return {names...};
}

}  // namespace barecount
