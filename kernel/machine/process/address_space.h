// One sample's memory: the program's segments, its stack, its heap and its mappings.
#pragma once

#include <cstdint>
#include <optional>

#include "kernel/core/program/elf.h"
#include "kernel/machine/memory/page_tables.h"
#include "kernel/machine/memory/range_tree.h"

namespace barecount {

class AddressSpace {
 public:
  // Works on its own copy of `frames`.
  AddressSpace(const Frames& frames, const Paging& paging, PagePolicy policy = {});
  AddressSpace(const AddressSpace&) = delete;

  // Maps the segments and an empty stack that ends at end().
  Status load(const Program& program);

  uint64_t end() const { return end_; }
  Range stack() const;
  PageTables& tables() { return tables_; }
  bool ran_out_of_memory() const { return ran_out_of_memory_; }

  bool is_free(Range pages) const { return free_.contains(pages); }
  // Top down, as Linux places mappings.
  std::optional<uint64_t> find_free(uint64_t bytes, uint64_t ceiling) const;
  // Replaces whatever is there. Pages with no access take no memory. False when memory has run out.
  [[nodiscard]] bool map(Range pages, Access access);
  [[nodiscard]] bool unmap(Range pages);
  // False if part of it is not mapped, or memory has run out.
  [[nodiscard]] bool protect(Range pages, Access access);
  // Linux's brk: returns the break, moved or not.
  uint64_t move_break(uint64_t wanted);

  // Ignores the pages' access, and stops at the first that is not mapped.
  void copy_in(uint64_t address, Bytes bytes);
  // These go only where the program itself may. Each returns the bytes copied.
  uint64_t copy_out(uint64_t address, uint64_t size, Sink& sink) const;
  uint64_t store(uint64_t address, Bytes bytes);

  template <class T>
  std::optional<T> fetch(uint64_t address) const {
    Text<sizeof(T)> bytes;
    copy_out(address, sizeof(T), bytes);
    return read_at<T>(as_bytes(bytes), 0);
  }

  template <class T>
  [[nodiscard]] bool store_value(uint64_t address, const T& value) {
    return store(address, {reinterpret_cast<const uint8_t*>(&value), sizeof value}) == sizeof value;
  }

  // Up to a NUL, and at most Capacity bytes.
  template <size_t Capacity>
  Text<Capacity> fetch_string(uint64_t address) const {
    Text<Capacity> bytes;
    copy_out(address, Capacity, bytes);
    return Text<Capacity>::of(bytes.view().substr(0, bytes.view().find('\0')));
  }

  // The first 4 KiB of the program's at or above `address` that it can read without a fault.
  Range next_readable(uint64_t address) const;

 private:
  bool load_segment(const Program& program, const Segment& segment, Access below);
  // Gives the pages zeroed memory.
  bool back(Range pages, Access access);
  Access access_at(uint64_t address) const;
  Access widened(Access access) const;
  bool note_memory(bool sufficed);

  Frames frames_;
  PageTables tables_;
  RangeTree free_{frames_};
  RangeTree unbacked_{frames_};  // Mapped with no access, and never opened since.
  uint64_t end_;
  uint64_t heap_begin_ = 0, break_ = 0;
  bool read_implies_execute_ = false;
  bool ran_out_of_memory_ = false;
};

}  // namespace barecount
