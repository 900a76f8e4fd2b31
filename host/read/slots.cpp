#include "host/read/slots.h"

#include <fmt/core.h>

#include <cstring>

#include "kernel/machine/save/fat_file.h"

namespace barecount {
namespace {

class ReadOnlyDisk final : public Disk {
 public:
  explicit ReadOnlyDisk(const Descriptor& file) : file_(file) {}

  Status read(uint64_t sector, std::span<char> bytes) override {
    const ssize_t length =
        pread(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(sector * kSectorBytes));
    if (length == static_cast<ssize_t>(bytes.size())) return Done{};
    return fail("sector ", sector,
                " cannot be read: ", length < 0 ? std::strerror(errno) : "the image is cut short");
  }

  Status write(uint64_t /*sector*/, std::span<const char> /*bytes*/) override {
    return fail("it is only read");
  }

 private:
  const Descriptor& file_;
};

std::string_view text_of(const Sector& sector) { return {sector.data(), sector.size()}; }

// Goes on past a bad stretch, and reads no more of a free slot than its header.
std::string load_slot(FatFile& file, uint64_t size, const std::string& name, RecordSink& sink) {
  std::string bytes;
  bool is_whole = true;
  size = std::min(size, kMaxSlotBytes) / kSectorBytes * kSectorBytes;
  for (size_t at = 0; at < size; at = bytes.size()) {
    bytes.resize(std::min(at + kMostTransferBytes, size), '\n');
    const Status read = file.read(at, std::span{bytes}.subspan(at));
    if (!read.ok() && std::exchange(is_whole, false))
      sink.add_problem(fmt::format("{}: {}", name, read.reason()));
    if (const auto header = SlotHeader::parse(bytes); header && header->is_free) break;
  }
  return is_whole || bytes.find_first_not_of('\n') != std::string::npos ? bytes : "";
}

}  // namespace

std::string blank_slot(std::string_view path, uint64_t size) {
  std::string bytes{text_of(SlotHeader{}.sector(path))};
  bytes.reserve(size);
  while (bytes.size() < size) bytes += text_of(filler_sector(path, bytes.size() / kSectorBytes));
  return bytes;
}

bool is_disk(std::string_view start) {
  return start.size() >= kSectorBytes && start.substr(510, 2) == "\x55\xAA";
}

bool read_slot(std::string_view bytes, const std::string& name, RecordSink& sink) {
  const std::optional<SlotHeader> header = SlotHeader::parse(bytes);
  if (header && header->format != kSlotFormat) {
    sink.add_problem(name + " is a slot of " + other_format(std::to_string(header->format), kSlotFormat));
    return true;
  }
  if (bytes.empty() || (header && header->is_free)) return false;

  LogReader reader{sink, LogReader::Takes::Frames, name + ", "};
  reader.feed(bytes);
  reader.finish();
  if (!header && !reader.has_records())
    sink.add_problem(name + " is damaged: it has no header and no record");
  if (header && header->attempt) {
    sink.add_problem(
        fmt::format("{}: the boot never finished {}", name, header->attempt->description.view()));
  }
  if (header && header->has_overflowed) {
    sink.add_problem(name + " overflowed, and lacks the last results: split the plan, or use a serial port");
  }
  return true;
}

bool read_disk(const Descriptor& disk, const std::string& name, RecordSink& sink) {
  ReadOnlyDisk sectors{disk};
  bool has_slots = false, is_used = false;
  // A device such as /dev/sdb1 is the partition itself.
  for (const std::optional<unsigned> partition : {std::optional{0U}, std::optional<unsigned>{}}) {
    FatFile file{sectors, partition};
    for (unsigned number = 1; number <= kLastSlotNumber; ++number) {
      const Result<uint64_t> size = file.open(slot_path(number));
      if (!size.ok()) continue;
      has_slots = true;
      const std::string place = fmt::format("{}, {}", name, slot_path(number).view());
      is_used |= read_slot(load_slot(file, size.value(), place, sink), place, sink);
    }
    if (has_slots) return is_used;
  }
  throw InputError{name +
                   " is a disk with no barecount results folder that can be read: check the device's name"};
}

bool holds_saved_results(const Path& file) {
  struct Discard final : RecordSink {
    void add(const StoredRecord& /*record*/) override {}
    void add_problem(const std::string& /*problem*/) override {}
  } discard;
  try {
    std::error_code missing;
    return is_regular_file(file, missing) && read_disk(open_input(file), file, discard);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace barecount
