// Copies of records that outlive the texts and lists of their originals.
#pragma once

#include <memory_resource>

#include "kernel/core/results/records.h"

namespace barecount {

// Past 2^48, where no counter reaches and arithmetic may overflow.
constexpr bool is_huge(int64_t number) { return number >> 48 != number >> 63; }

// Moves the texts and lists of `record` into `memory`. Returns whether it has a huge number.
bool move_into(std::pmr::memory_resource& memory, AnyRecord& record);

template <class Record, class = decltype(Record::kType)>
Record copy_into(std::pmr::memory_resource& memory, const Record& record) {
  AnyRecord copy{record};
  move_into(memory, copy);
  return std::get<Record>(copy);
}

// Copies the items, and not what they point to.
template <class Items, class T = typename Items::value_type>
std::span<T> copy_into(std::pmr::memory_resource& memory, const Items& items) {
  T* const kept = std::pmr::polymorphic_allocator<T>{&memory}.allocate(items.size());
  return {kept, std::uninitialized_copy(items.begin(), items.end(), kept)};
}

}  // namespace barecount
