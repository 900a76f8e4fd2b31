// A program's address space. Where things go is decided here, so that they lie at the same addresses on the
// image and under Linux. A subclass provides the pages.
#pragma once

#include "kernel/core/base/range_tree.h"
#include "kernel/core/program/elf.h"

namespace barecount {

class ProgramMemory : public PagePool {
 public:
  ProgramMemory(const ProgramMemory&) = delete;

  uint64_t end() const { return end_; }
  Range stack() const;
  bool ran_out_of_memory() const { return ran_out_of_memory_; }

  bool is_free(Range pages) const { return free_.contains(pages); }
  bool is_mapped(Range pages) const;
  // Top down, as Linux places mappings.
  std::optional<uint64_t> find_free(uint64_t bytes, uint64_t ceiling) const;
  // Replaces whatever is there with zeros. Pages with no access take no memory, unless they are to be filled.
  // False when memory has run out.
  [[nodiscard]] bool map(Range pages, Access access, bool is_to_be_filled = false);
  [[nodiscard]] bool unmap(Range pages);
  // False if part of it is not mapped, or memory has run out.
  [[nodiscard]] bool protect(Range pages, Access access);
  // Linux's brk: returns the break, moved or not.
  uint64_t move_break(uint64_t wanted);

  // Ignores the pages' access, and stops at the first that is not mapped.
  virtual void copy_in(uint64_t address, Bytes bytes) = 0;
  // These go only where the program itself may. Each returns the bytes copied.
  virtual uint64_t copy_out(uint64_t address, uint64_t size, Sink& sink) const = 0;
  virtual uint64_t store(uint64_t address, Bytes bytes) = 0;

  template <class T>
  std::optional<T> fetch(uint64_t address) const {
    FirstBytes<sizeof(T)> bytes;
    copy_out(address, sizeof(T), bytes);
    return read_at<T>(as_bytes(bytes), 0);
  }

  template <class T>
  [[nodiscard]] bool store_value(uint64_t address, const T& value) {
    return store(address, as_bytes(bytes_of(value))) == sizeof value;
  }

  // Up to a NUL, and at most Capacity bytes.
  template <size_t Capacity>
  FirstBytes<Capacity> fetch_string(uint64_t address) const {
    FirstBytes<Capacity> bytes;
    copy_out(address, Capacity, bytes);
    return FirstBytes<Capacity>::of(bytes.view().substr(0, bytes.view().find('\0')));
  }

 protected:
  explicit ProgramMemory(uint64_t end) : end_(end) {}
  ~ProgramMemory() = default;

  // Maps an empty stack that ends at end(), and the segments. False when memory has run out.
  Result<bool> lay_out(const Program& program, const Program* loader);
  bool is_in_use(uint64_t address) const;
  bool note_memory(bool sufficed);

  // Each call of the program's leads to one of these at most.
  virtual bool map_pages(Range pages, Access access, bool is_to_be_filled) = 0;
  virtual void unmap_pages(Range pages) = 0;
  virtual bool protect_pages(Range pages, Access access) = 0;

 private:
  bool load_segments(const Program& program);

  RangeTree free_{*this};
  uint64_t end_;
  uint64_t heap_begin_ = 0, break_ = 0;
  bool ran_out_of_memory_ = false;
};

}  // namespace barecount
