#include "kernel/core/world/file_locks.h"

namespace barecount {

const FileLock* FileLocks::conflict(const FileNode& file, const FileLock& wanted) {
  using enum FileLock::Type;
  const FileLock* lowest = nullptr;
  for (const FileLock* held = file.locks; held && wanted.type != Unlocked; held = held->next) {
    if (held->is_flock == wanted.is_flock && held->owner != wanted.owner &&
        held->bytes.begin < wanted.bytes.end && wanted.bytes.begin < held->bytes.end &&
        (held->type == Exclusive || wanted.type == Exclusive) &&
        (!lowest || held->bytes.begin < lowest->bytes.begin))
      lowest = held;
  }
  return lowest;
}

bool FileLocks::set(FileNode& file, FileLock wanted) {
  FileLock below, above;
  const Range asked = wanted.bytes;
  for (FileLock** link = &file.locks; *link;) {
    const FileLock held = **link;
    if (held.is_flock != wanted.is_flock || held.owner != wanted.owner || held.bytes.begin > asked.end ||
        held.bytes.end < asked.begin) {
      link = &(*link)->next;
      continue;
    }
    locks_.give_back(std::exchange(*link, held.next));
    if (held.type == wanted.type) {
      wanted.bytes = {std::min(held.bytes.begin, wanted.bytes.begin),
                      std::max(held.bytes.end, wanted.bytes.end)};
      continue;
    }
    if (held.bytes.begin < asked.begin) (below = held).bytes.end = asked.begin;
    if (held.bytes.end > asked.end) (above = held).bytes.begin = asked.end;
  }
  return add(file, below) && add(file, above) && add(file, wanted);
}

void FileLocks::release(FileNode& file, const void* owner) {
  for (const bool is_flock : {false, true}) set(file, {owner, is_flock});
}

bool FileLocks::add(FileNode& file, FileLock lock) {
  if (lock.type == FileLock::Type::Unlocked) return true;
  FileLock* const added = locks_.take();
  if (!added) return false;
  lock.next = std::exchange(file.locks, added);
  *added = lock;
  return true;
}

}  // namespace barecount
