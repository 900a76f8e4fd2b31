#include "kernel/core/world/program_memory.h"

#include "kernel/core/program/layout.h"

namespace barecount {

Result<bool> ProgramMemory::lay_out(const Program& program, const Program* loader) {
  end_ = std::min(end_, address_space_end(program.width));
  const Range taken = program.pages();
  if (const uint64_t ceiling = loader ? loader->pages().begin : stack().begin; taken.end > ceiling) {
    return fail("its segment at ", Hex{program.segments[program.segments.size() - 1].address},
                " is too high for this kernel: link it below ", Hex{ceiling});
  }
  heap_begin_ = break_ = taken.end;
  return free_.add({kLowestAddress, end_}) &&
         map(stack(), {.read = true, .write = true, .execute = program.executable_stack.value_or(false)}) &&
         load_segments(program) && (!loader || load_segments(*loader));
}

// A page that two segments share gets the access of both.
bool ProgramMemory::load_segments(const Program& program) {
  Access below;
  for (const Segment& segment : program.segments) {
    Range pages{page_floor(segment.address), page_ceiling(segment.address + segment.size)};
    if (const Range first{pages.begin, pages.begin + kPageBytes}; !is_free(first)) {
      if (!protect(first,
                   {true, below.write || segment.access.write, below.execute || segment.access.execute}))
        return false;
      pages.begin = first.end;
    }
    if (!pages.empty() && !map(pages, segment.access)) return false;
    copy_in(segment.address, slice(program.file, segment.file_offset, segment.file_size).value_or(Bytes{}));
    below = segment.access;
  }
  return true;
}

Range ProgramMemory::stack() const { return {end_ - kStackBytes, end_}; }

bool ProgramMemory::is_mapped(Range pages) const {
  return pages.begin >= kLowestAddress && pages.end <= end_ && !free_.overlaps(pages);
}

bool ProgramMemory::is_in_use(uint64_t address) const {
  return address < end_ && is_mapped({address, address + 1});
}

std::optional<uint64_t> ProgramMemory::find_free(uint64_t bytes, uint64_t ceiling) const {
  ceiling = std::min(ceiling, end_);
  const auto below_gap = free_.highest_fit(bytes, std::min(ceiling, end_ - kGapAboveMappings));
  return below_gap ? below_gap : free_.highest_fit(bytes, ceiling);
}

bool ProgramMemory::map(Range pages, Access access, bool is_to_be_filled) {
  if (!free_.remove(pages)) return note_memory(false);
  if (map_pages(pages, access, is_to_be_filled)) return true;
  static_cast<void>(free_.add(pages));
  return note_memory(false);
}

bool ProgramMemory::unmap(Range pages) {
  pages.begin = std::max(pages.begin, kLowestAddress);
  if (pages.empty()) return true;
  unmap_pages(pages);
  return note_memory(free_.add(pages));
}

bool ProgramMemory::protect(Range pages, Access access) {
  return is_mapped(pages) && note_memory(protect_pages(pages, access));
}

uint64_t ProgramMemory::move_break(uint64_t wanted) {
  if (wanted < heap_begin_ || wanted > end_) return break_;
  const Range gained{page_ceiling(break_), page_ceiling(wanted)};
  const Range lost{gained.end, gained.begin};
  if (!gained.empty() && !(is_free(gained) && map(gained, {.read = true, .write = true}))) return break_;
  if (!lost.empty() && !unmap(lost)) return break_;
  return break_ = wanted;
}

bool ProgramMemory::note_memory(bool sufficed) {
  ran_out_of_memory_ = ran_out_of_memory_ || !sufficed;
  return sufficed;
}

}  // namespace barecount
