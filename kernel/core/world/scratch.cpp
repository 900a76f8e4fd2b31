#include "kernel/core/world/scratch.h"

#include <algorithm>

namespace barecount {
namespace {

constexpr size_t kFanOut = ScratchPages::kFanOut;
constexpr ScratchPages::Page kZeroPage{};

ScratchPages::Page* find_page(const ScratchPages& file, uint64_t offset) {
  const auto number = static_cast<size_t>(offset / kPageBytes);
  if (number == 0) return file.first;
  const auto* const table = file.tables ? (*file.tables)[number / kFanOut] : nullptr;
  return table ? (*table)[number % kFanOut] : nullptr;
}

}  // namespace

Bytes ScratchPages::at(uint64_t offset) const {
  const Page* const page = find_page(*this, offset);
  return Bytes{page ? *page : kZeroPage}.subspan(offset % kPageBytes);
}

bool ScratchPages::is_hole(uint64_t offset) const { return find_page(*this, offset) == nullptr; }

template <class T>
T* ScratchSpace::make(T*& page) {
  if (page || used_bytes_ == kMaxScratchBytes) return page;
  page = static_cast<T*>(pool_.take_page());
  if (page) used_bytes_ += kPageBytes;
  return page;
}

template <class T>
void ScratchSpace::drop(T*& page) {
  if (!page) return;
  pool_.give_back_page(std::exchange(page, nullptr));
  used_bytes_ -= kPageBytes;
}

ScratchPages::Page* ScratchSpace::make_page(ScratchPages& file, uint64_t offset) {
  if (offset >= ScratchPages::kLargestFile) return nullptr;
  const auto number = static_cast<size_t>(offset / kPageBytes);
  if (number == 0) return make(file.first);
  auto* const table = make(file.tables) ? make((*file.tables)[number / kFanOut]) : nullptr;
  return table ? make((*table)[number % kFanOut]) : nullptr;
}

size_t ScratchSpace::write(ScratchPages& file, uint64_t offset, Bytes bytes) {
  size_t written = 0;
  while (written < bytes.size()) {
    const bool is_new = offset + written < ScratchPages::kLargestFile && file.is_hole(offset + written);
    ScratchPages::Page* const page = make_page(file, offset + written);
    if (!page) break;
    if (is_new) ++file.pages;
    const size_t within = (offset + written) % kPageBytes,
                 size = std::min(page->size() - within, bytes.size() - written);
    __builtin_memcpy(page->data() + within, bytes.data() + written, size);
    written += size;
  }
  return written;
}

void ScratchSpace::cut(ScratchPages& file, uint64_t size) {
  if (size >= ScratchPages::kLargestFile) return;
  if (ScratchPages::Page* const last = find_page(file, size))
    std::fill(last->begin() + size % kPageBytes, last->end(), 0);
  const auto kept = static_cast<size_t>(page_ceiling(size) / kPageBytes);
  const auto drop_page = [&](ScratchPages::Page*& page) {
    if (page) --file.pages;
    drop(page);
  };
  if (kept == 0) drop_page(file.first);
  for (size_t high = kept / kFanOut; file.tables && high < kFanOut; ++high) {
    auto*& table = (*file.tables)[high];
    const size_t start = high == kept / kFanOut ? kept % kFanOut : 0;
    for (size_t low = start; table && low < kFanOut; ++low) drop_page((*table)[low]);
    if (start == 0) drop(table);
  }
  if (kept == 0) drop(file.tables);
}

}  // namespace barecount
