#include "kernel/machine/process/address_space.h"

#include "kernel/core/program/layout.h"

namespace barecount {

AddressSpace::AddressSpace(const Frames& frames, const Paging& paging, PagePolicy policy)
    : frames_(frames), tables_(frames_, paging, policy), end_(paging.user_end) {}

Status AddressSpace::load(const Program& program) {
  end_ = std::min(end_, address_space_end(program.width));
  const Range stack = this->stack();
  const Segment& last = program.segments[program.segments.size() - 1];
  if (last.address + last.size > stack.begin) {
    return fail("its segment at ", Hex{last.address}, " is too high for this kernel: link it below ",
                Hex{stack.begin});
  }
  // Linux takes an i386 program with no PT_GNU_STACK for one from before no-execute pages.
  read_implies_execute_ = program.width == Width::Bits32 && !program.executable_stack;

  const uint64_t free_bytes = frames_.free_bytes();
  bool fits = tables_.create() && free_.add({kLowestAddress, end_}) &&
              map(stack, {.read = true, .write = true, .execute = program.executable_stack.value_or(false)});
  Access below;
  for (const Segment& segment : program.segments) {
    fits = fits && load_segment(program, segment, below);
    below = segment.access;
  }
  if (!fits) return fail("it does not fit in this machine's ", free_bytes >> 20, " MiB of free memory");
  heap_begin_ = break_ = page_ceiling(last.address + last.size);
  return Done{};
}

// A page that two segments share gets the access of both.
bool AddressSpace::load_segment(const Program& program, const Segment& segment, Access below) {
  Range pages{page_floor(segment.address), page_ceiling(segment.address + segment.size)};
  const Range first{pages.begin, pages.begin + kPageBytes};
  if (!is_free(first)) {
    if (!protect(first, {true, below.write || segment.access.write, below.execute || segment.access.execute}))
      return false;
    pages.begin = first.end;
  }
  if (!pages.empty() && !map(pages, segment.access)) return false;
  if (segment.file_size != 0) {
    copy_in(segment.address, program.file.subspan(static_cast<size_t>(segment.file_offset),
                                                  static_cast<size_t>(segment.file_size)));
  }
  return true;
}

std::optional<uint64_t> AddressSpace::find_free(uint64_t bytes, uint64_t ceiling) const {
  ceiling = std::min(ceiling, end_);
  const auto below_gap = free_.highest_fit(bytes, std::min(ceiling, end_ - kGapAboveMappings));
  return below_gap ? below_gap : free_.highest_fit(bytes, ceiling);
}

bool AddressSpace::map(Range pages, Access access) {
  if (!free_.contains(pages)) tables_.unmap(pages);
  if (free_.remove(pages) && (access.any() ? back(pages, access) : unbacked_.add(pages))) return true;
  static_cast<void>(unmap(pages));
  return note_memory(false);
}

bool AddressSpace::unmap(Range pages) {
  tables_.unmap(pages);
  pages.begin = std::max(pages.begin, kLowestAddress);
  return pages.empty() || note_memory(free_.add(pages));
}

bool AddressSpace::protect(Range pages, Access access) {
  if (pages.begin < kLowestAddress || free_.overlaps(pages)) return false;
  tables_.protect(pages, widened(access));
  for (uint64_t page = pages.begin; access.any() && page < pages.end; page += kPageBytes) {
    if (unbacked_.overlaps({page, page + kPageBytes}) && !back({page, page + kPageBytes}, access))
      return note_memory(false);
  }
  return true;
}

bool AddressSpace::back(Range pages, Access access) {
  return tables_.map(pages, widened(access)) && (!unbacked_.overlaps(pages) || unbacked_.remove(pages));
}

// Large pages also cover addresses that the program never asked for, or only reserved.
Access AddressSpace::access_at(uint64_t address) const {
  const Range byte{address, address + 1};
  return address < kLowestAddress || free_.overlaps(byte) || unbacked_.overlaps(byte)
             ? Access{}
             : tables_.access_at(address);
}

Access AddressSpace::widened(Access access) const {
  access.execute = access.execute || (access.read && read_implies_execute_);
  return access;
}

Range AddressSpace::stack() const { return {end_ - kStackBytes, end_}; }

Range AddressSpace::next_readable(uint64_t address) const {
  for (;;) {
    const Range run = tables_.first_readable({std::max(address, kLowestAddress), end_});
    if (run.empty()) return run;
    const Range page{run.begin, run.begin + kPageBytes};
    if (access_at(page.begin).read) return page;
    address = page.end;
  }
}

uint64_t AddressSpace::move_break(uint64_t wanted) {
  if (wanted < heap_begin_ || wanted > end_) return break_;
  const Range gained{page_ceiling(break_), page_ceiling(wanted)};
  const Range lost{gained.end, gained.begin};
  if (!gained.empty() && !(is_free(gained) && map(gained, {.read = true, .write = true}))) return break_;
  if (!lost.empty() && !unmap(lost)) return break_;
  return break_ = wanted;
}

void AddressSpace::copy_in(uint64_t address, Bytes bytes) {
  while (!bytes.empty()) {
    const std::span<uint8_t> page = tables_.bytes_at(address);
    if (page.empty()) return;
    const size_t size = std::min(page.size(), bytes.size());
    __builtin_memcpy(page.data(), bytes.data(), size);
    bytes = bytes.subspan(size);
    address += size;
  }
}

uint64_t AddressSpace::copy_out(uint64_t address, uint64_t size, Sink& sink) const {
  uint64_t copied = 0;
  while (copied < size) {
    const std::span<uint8_t> page = tables_.bytes_at(address + copied);
    if (!access_at(address + copied).read) break;
    const auto part = static_cast<size_t>(std::min<uint64_t>(page.size(), size - copied));
    sink.write(as_text(page.first(part)));
    copied += part;
  }
  return copied;
}

uint64_t AddressSpace::store(uint64_t address, Bytes bytes) {
  uint64_t allowed = 0;
  while (allowed < bytes.size() && access_at(address + allowed).write) {
    allowed += tables_.bytes_at(address + allowed).size();
  }
  bytes = bytes.first(static_cast<size_t>(std::min<uint64_t>(allowed, bytes.size())));
  copy_in(address, bytes);
  return bytes.size();
}

bool AddressSpace::note_memory(bool sufficed) {
  ran_out_of_memory_ = ran_out_of_memory_ || !sufficed;
  return sufficed;
}

}  // namespace barecount
