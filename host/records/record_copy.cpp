#include "host/records/record_copy.h"

namespace barecount {
namespace {

// The `field` of a record's list.
struct FieldMover {
  void operator()(std::string_view /*name*/, auto&... members) { (move(members), ...); }

  template <class T>
  void move(T& member) {
    if constexpr (std::integral<T>) {
      has_huge_number |= is_huge(static_cast<int64_t>(member));
    } else if constexpr (requires { T::fields(member, *this); }) {
      T::fields(member, *this);
    } else if constexpr (requires { member.name; }) {
      (*this)("", member.name, member.value);
    } else if constexpr (std::same_as<T, IntegerPair>) {
      (*this)("", member[0], member[1]);
    } else {
      static_assert(std::is_enum_v<T> || std::same_as<T, Hex> || std::same_as<T, Thousandths>);
    }
  }

  template <class T>
  void move(std::optional<T>& member) {
    if (member) move(*member);
  }

  template <class... Alternatives>
  void move(std::variant<Alternatives...>& member) {
    std::visit([this](auto& alternative) { this->move(alternative); }, member);
  }

  template <class T>
  void move(std::span<const T>& member) {
    if (member.empty()) return;
    const std::span<T> items = copy_into(memory, member);
    for (T& item : items) move(item);
    member = items;
  }

  void move(std::string_view& text) {
    text = text.empty() ? "" : std::string_view{copy_into(memory, text).data(), text.size()};
  }
  void move(Decimal& number) { move(number.digits); }
  void move(Conditions& conditions) {
    if (conditions.prefetch) move(conditions.prefetch->spelling);
  }

  std::pmr::memory_resource& memory;
  bool has_huge_number = false;
};

}  // namespace

bool move_into(std::pmr::memory_resource& memory, AnyRecord& record) {
  FieldMover mover{memory};
  mover.move(record);
  return mover.has_huge_number;
}

}  // namespace barecount
