#include "kernel/core/world/shared_mappings.h"

namespace barecount {
namespace {

Range common_part(Range left, Range right) {
  return {std::max(left.begin, right.begin), std::min(left.end, right.end)};
}

}  // namespace

void copy_file_in(ProgramMemory& memory, Range addresses, const FileNode& file, uint64_t offset) {
  while (!addresses.empty()) {
    const Bytes part = file.at(offset);
    if (part.empty()) return;
    memory.copy_in(addresses.begin,
                   part.first(static_cast<size_t>(std::min<uint64_t>(part.size(), addresses.size()))));
    addresses.begin += part.size();
    offset += part.size();
  }
}

Range SharedMappings::Mapping::addresses_of(const FileNode& other, Range part) const {
  const Range held = common_part(part, {offset, offset + addresses.size()});
  if (&other != file || held.empty()) return {};
  return {addresses.begin + (held.begin - offset), addresses.begin + (held.end - offset)};
}

bool SharedMappings::can_add(const FileNode& file, Range part) const {
  return !mappings_.full() && std::ranges::all_of(mappings_, [&](const Mapping& mapping) {
    return mapping.addresses_of(file, part).empty();
  });
}

void SharedMappings::add(Range addresses, FileNode& file, uint64_t offset) {
  mappings_.push_back({addresses, &FileTree::hold(file), offset});
}

// Page by page, since some may be unreadable. A hole that is still zeros stays one.
void SharedMappings::write_back(const Mapping& mapping, Range addresses) {
  FileNode& file = *mapping.file;
  for (uint64_t address = addresses.begin; address < addresses.end;
       address = page_floor(address) + kPageBytes) {
    const std::string_view old = as_text(file.at(mapping.offset_at(address)));
    if (old.empty()) return;
    FirstBytes<kPageBytes> now;
    memory_.copy_out(address, std::min<uint64_t>(old.size(), addresses.end - address), now);
    if (!old.starts_with(now.view())) files_.write(file, mapping.offset_at(address), as_bytes(now));
  }
}

void SharedMappings::update_file(const FileNode& file, Range part) {
  for (const Mapping& mapping : mappings_) write_back(mapping, mapping.addresses_of(file, part));
}

void SharedMappings::update_files(Range addresses) {
  for (const Mapping& mapping : mappings_) write_back(mapping, common_part(addresses, mapping.addresses));
}

void SharedMappings::update_memory(const FileNode& file, Range part) {
  for (const Mapping& mapping : mappings_) {
    const Range addresses = mapping.addresses_of(file, part);
    copy_file_in(memory_, addresses, file, mapping.offset_at(addresses.begin));
  }
}

bool SharedMappings::remove(Range addresses) {
  update_files(addresses);
  for (size_t index = mappings_.size(); index-- > 0;) {
    const Mapping whole = mappings_[index];
    if (common_part(whole.addresses, addresses).empty()) continue;
    const Range below{whole.addresses.begin, addresses.begin}, above{addresses.end, whole.addresses.end};
    if (!below.empty() && !above.empty() && mappings_.full()) return false;
    mappings_[index] = mappings_.back();
    mappings_.pop_back();
    for (const Range rest : {below, above}) {
      if (!rest.empty()) add(rest, *whole.file, whole.offset_at(rest.begin));
    }
    files_.release(*whole.file);
  }
  return true;
}

}  // namespace barecount
