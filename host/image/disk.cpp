#include "host/image/disk.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <set>

#include "host/errors.h"
#include "host/image/application.h"
#include "host/read/slots.h"
#include "host/system/library.h"
#include "host/system/process.h"
#include "kernel/core/base/bytes.h"
#include "kernel/core/plan/archive.h"
#include "kernel/core/plan/plan.h"
#include "kernel/machine/save/slot_format.h"

namespace barecount {
namespace {

constexpr uint64_t kPartitionStart = kMiB;
constexpr uint64_t kHeads = 255, kSectorsPerTrack = 63;
constexpr uint32_t kSerialNumber = 0xBA2EC047;

// Offsets in the master boot record.
constexpr size_t kDiskSignature = 440, kFirstEntry = 446, kBootSignature = 510;
constexpr size_t kEntryStart = 8, kEntrySectors = 12;

// mtools gives a meaning to @@ in a path, so it only ever sees fixed names in the work folder.
struct Volume {
  const char* file;
  uint64_t start;
};
constexpr Volume kDisk{"barecount.img", kPartitionStart}, kLinkedDisk{"given.img", kPartitionStart},
    kBareVolume{"volume.img", 0};

struct Geometry {
  uint64_t cluster, partition;
};

// The number of clusters decides the kind of FAT: FAT16 has 4,085 to 65,524.
Geometry geometry_for(const ImageContents& contents) {
  const uint64_t total = contents.bytes();
  constexpr uint64_t kTablesAndSpare = 2 * kMiB, kDirectoryBytesPerFile = 256;
  for (uint64_t cluster = 1024;; cluster *= 2) {
    const uint64_t needed = total + contents.size() * (cluster + kDirectoryBytesPerFile) + kTablesAndSpare;
    const uint64_t partition = std::max({7 * kMiB, contents.least_bytes, (needed / kMiB + 1) * kMiB});
    if (partition / cluster < 65'000) return {cluster, partition};
  }
}

// Some BIOSes take a stick's geometry from these fields.
std::string cylinder_head_sector(uint64_t sector) {
  const uint64_t track = sector / kSectorsPerTrack, cylinder = track / kHeads;
  return {static_cast<char>(track % kHeads),
          static_cast<char>((sector % kSectorsPerTrack + 1) | cylinder >> 8 << 6),
          static_cast<char>(cylinder)};
}

// GRUB's boot.img loads core.img from sector 1 as it is, so neither needs patching.
std::string boot_sectors(uint64_t partition_bytes) {
  constexpr char kActive = '\x80', kFat16Lba = '\x0E';
  const uint32_t first = kPartitionStart / kSectorBytes,
                 count = static_cast<uint32_t>(partition_bytes / kSectorBytes);
  std::string sectors = read_file(library_file("grub/boot.img"), kMiB);
  sectors.resize(kDiskSignature);
  sectors.append(bytes_of(kSerialNumber)).resize(kFirstEntry);
  sectors += kActive + cylinder_head_sector(first) + kFat16Lba + cylinder_head_sector(first + count - 1);
  sectors.append(bytes_of(first)).append(bytes_of(count)).resize(kBootSignature);
  return sectors + "\x55\xAA" + read_file(library_file("grub/core.img"), kPartitionStart - kSectorBytes);
}

Finished try_mtool(const char* tool, const Volume& volume, std::vector<std::string> words,
                   const TemporaryFolder& work) {
  words.insert(words.begin(), {tool, "-i", fmt::format("{}@@{}", volume.file, volume.start)});
  const std::vector<std::string> fixed{std::string{"SOURCE_DATE_EPOCH="} + kImageTime, "TZ=UTC", "LC_ALL=C",
                                       "HOME=" + work.path().string(), "MTOOLSRC=/dev/null"};
  return run_to_end({words, fixed, work.path()});
}

void mtool(const char* tool, const Volume& volume, const std::vector<std::string>& words,
           const TemporaryFolder& work) {
  const Finished result = try_mtool(tool, volume, words, work);
  if (result.status != 0)
    throw RunError{fmt::format("{} could not write the image: {}", tool, result.errors)};
}

std::optional<Path> try_to_extract(const Path& image, const Path& file, const TemporaryFolder& work) {
  const std::string copy = "extracted-" + file.filename().string();
  remove(work / kLinkedDisk.file);
  create_symlink(absolute(image), work / kLinkedDisk.file);
  if (try_mtool("mcopy", kLinkedDisk, {"-n", "::/" + file.string(), copy}, work).status != 0)
    return std::nullopt;
  return work / copy;
}

void add_boot_files(ImageContents& contents) {
  for (const Path name : {"kernel64.elf", "kernel64-plain.elf", "kernel32.elf", "barecount.efi"})
    contents.files["boot" / name] = library_file(name);
  for (const Path name : {"BOOTX64.EFI", "BOOTIA32.EFI"}) {
    if (!contents.texts.contains("EFI/BOOT" / name))
      contents.files["EFI/BOOT" / name] = library_file("grub" / name);
  }
  contents.files["boot/grub/grub.cfg"] = library_file("grub/grub.cfg");
}

// GRUB's time for a module grows with the number of modules, so many small programs go as one.
void archive_many_programs(ImageContents& contents) {
  constexpr size_t kMostLoosePrograms = 100;
  if (contents.user_programs <= kMostLoosePrograms) return;
  const Path bundled = library_folder() / "programs";
  ImageContents small;
  std::erase_if(contents.files, [&](const auto& file) {
    const auto& [name, source] = file;
    return name.parent_path() == "programs" && source.parent_path() != bundled && file_size(source) <= kMiB &&
           small.files.insert(file).second;
  });
  contents.texts[kArchivePath.substr(1)] = archive_of(small);
}

// In sorted order, since the order of copying decides where each file lies.
void copy_files(const ImageContents& contents, const Volume& volume, const TemporaryFolder& work) {
  std::map<Path, std::vector<std::string>> by_folder;
  std::set<std::string> folders;
  const auto place = [&](const Path& name) {
    create_directories(work / name.parent_path());
    by_folder[name.parent_path()].push_back(name);
    for (Path up = name.parent_path(); !up.empty(); up = up.parent_path())
      folders.insert("::/" + up.string());
    return work / name;
  };
  for (const auto& [name, text] : contents.texts) write_file(place(name), text);
  for (const auto& [name, source] : contents.files) create_symlink(absolute(source), place(name));
  mtool("mmd", volume, {folders.begin(), folders.end()}, work);
  // EDK2 writes whole blocks of 64 KiB. At the volume's start, a slot's header shares one with its first
  // records, however large the other files are.
  for (const bool is_slots_turn : {true, false}) {
    for (auto& [folder, words] : by_folder) {
      if ((folder == "results") != is_slots_turn) continue;
      words.push_back("::/" + folder.string());
      mtool("mcopy", volume, words, work);
    }
  }
}

Path fill_volume(const ImageContents& contents, const Volume& volume, const TemporaryFolder& work) {
  using std::to_string;
  const auto [cluster, partition] = geometry_for(contents);
  Path file = work / volume.file;
  write_file(file, volume.start != 0 ? boot_sectors(partition) : "");
  // In a sparse file, a full disk would show only inside mtools.
  const Descriptor disk{open(file.c_str(), O_RDWR | O_CLOEXEC)};
  errno = posix_fallocate(disk.number(), 0, static_cast<off_t>(volume.start + partition));
  if (errno != 0) throw file_error("write", file);
  mtool(
      "mformat", volume,
      {"-T", to_string(partition / kSectorBytes), "-h", to_string(kHeads), "-s", to_string(kSectorsPerTrack),
       "-H", to_string(volume.start / kSectorBytes), "-c", to_string(cluster / kSectorBytes), "-N",
       fmt::format("{:x}", kSerialNumber), "-v", "BARECOUNT", "::"},
      work);
  copy_files(contents, volume, work);
  return file;
}

}  // namespace

Path build_disk(ImageContents contents, const TemporaryFolder& work) {
  add_boot_files(contents);
  contents.check_fits_an_image();
  archive_many_programs(contents);
  return fill_volume(contents, kDisk, work);
}

Path build_volume(const ImageContents& contents, const TemporaryFolder& work) {
  return fill_volume(contents, kBareVolume, work);
}

void check_disk(const Path& image) {
  const auto refuse = [&](const char* cause) {
    return InputError{fmt::format("{} {}: make one with `barecount image`", image.string(), cause)};
  };
  if (std::error_code missing; is_other(image, missing)) throw refuse("is not a regular file");
  const std::string start = read_some(open_input(image), image.native());
  const auto field = [&](size_t at) {
    return read_at<uint32_t>(as_bytes(start), kFirstEntry + at).value_or(0);
  };
  if (!is_disk(start) || field(kEntryStart) != kPartitionStart / kSectorBytes)
    throw refuse("is not a barecount image");
  if (file_size(image) < kPartitionStart + uint64_t{field(kEntrySectors)} * kSectorBytes)
    throw refuse("is a truncated image");
}

Path extract_from_disk(const Path& image, const Path& file, const TemporaryFolder& work) {
  const std::optional<Path> copy = try_to_extract(image, file, work);
  if (!copy) {
    throw InputError{
        fmt::format("{} holds no {}: make it again with `barecount image`", image.string(), file.string())};
  }
  return *copy;
}

std::string plan_on_disk(const Path& image, const TemporaryFolder& work) {
  const std::optional<Path> plan = try_to_extract(image, "plan.txt", work);
  std::string bytes = plan && file_size(*plan) <= kMaxPlanBytes ? read_file(*plan, kMaxPlanBytes) : "";
  const Result<std::string_view> text = plain_plan_text(bytes);
  return text.ok() ? std::string{text.value()} : "";
}

}  // namespace barecount
