#include "host/stage/esp.h"

#include <blkid/blkid.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <cstring>

#include "kernel/core/base/text.h"

namespace barecount {
namespace {

dev_t device_of(const Path& folder) {
  struct stat info {};
  return stat(folder.c_str(), &info) == 0 ? info.st_dev : 0;
}

// The first three groups of a GUID are little-endian. An MBR's partition has the UUID SIGNATURE-NUMBER.
std::string signature_in(std::string_view uuid, bool is_gpt) {
  std::string bytes;
  for (unsigned group = 0; group < (is_gpt ? 5 : 1); ++group) {
    const size_t start = bytes.size();
    for (std::string_view digits = take_until(uuid, "-"); digits.size() >= 2; digits.remove_prefix(2))
      bytes += static_cast<char>(parse_digits(digits.substr(0, 2), 16).value_or(0));
    if (group < 3) std::reverse(bytes.begin() + static_cast<ptrdiff_t>(start), bytes.end());
  }
  return bytes;
}

// Such as an md array, a loop device or the device mapper's. They can have partition tables too.
bool exists_only_in_linux(dev_t device) {
  std::error_code no_sysfs;
  const Path place =
      canonical(Path{fmt::format("/sys/dev/block/{}:{}", major(device), minor(device))}, no_sysfs);
  return place.native().starts_with("/sys/devices/virtual/block/");
}

Partition partition_of(const Path& folder) {
  const std::unique_ptr<char, decltype(&free)> device{blkid_devno_to_devname(device_of(folder)), free};
  if (!device) throw InputError{"cannot find the device of " + folder.string() + " in /dev"};
  const std::unique_ptr<blkid_struct_probe, decltype(&blkid_free_probe)> probe{
      blkid_new_probe_from_filename(device.get()), blkid_free_probe};
  if (!probe)
    throw InputError{fmt::format("cannot read {}: {}; use sudo", device.get(), std::strerror(errno))};
  blkid_probe_enable_partitions(probe.get(), 1);
  blkid_probe_set_partitions_flags(probe.get(), BLKID_PARTS_ENTRY_DETAILS);
  blkid_do_safeprobe(probe.get());
  const auto value = [&](const char* name) -> std::string_view {
    const char* text = "";
    blkid_probe_lookup_value(probe.get(), name, &text, nullptr);
    return text;
  };
  const auto number = [&](const char* name) { return parse_digits(value(name), 10).value_or(0); };
  const std::string_view scheme = value("PART_ENTRY_SCHEME");
  const bool is_raid_member = value("TYPE").ends_with("_raid_member");
  if ((scheme != "gpt" && scheme != "dos") || is_raid_member || exists_only_in_linux(device_of(folder))) {
    throw InputError{fmt::format(
        "{} is on {}, which is {}. The firmware cannot write to a RAID or a logical volume: give "
        "--esp a plain FAT partition",
        folder.string(), device.get(), is_raid_member ? "part of a RAID" : "no partition of a disk")};
  }
  const uint64_t units_per_block = blkid_probe_get_sectorsize(probe.get()) / 512;
  return {static_cast<uint32_t>(number("PART_ENTRY_NUMBER")), number("PART_ENTRY_OFFSET") / units_per_block,
          number("PART_ENTRY_SIZE") / units_per_block, scheme == "gpt",
          signature_in(value("PART_ENTRY_UUID"), scheme == "gpt")};
}

}  // namespace

std::string Partition::uuid() const {
  std::string text;
  std::string_view rest = signature;
  for (const size_t bytes : {4U, 2U, 2U, 2U, 6U}) {
    std::string group{rest.substr(0, bytes)};
    if (signature.size() - rest.size() < 8) std::ranges::reverse(group);
    rest.remove_prefix(group.size());
    for (const char byte : group) text += fmt::format("{:02x}", static_cast<uint8_t>(byte));
    if (!is_gpt) return fmt::format("{}-{:02x}", text, number);
    if (!rest.empty()) text += '-';
  }
  return text;
}

// Looking inside comes first, since that is what makes systemd mount it.
bool looks_like_esp(const Path& folder) {
  struct statfs volume {};
  std::error_code unreadable;
  return is_directory(folder / "EFI", unreadable) && statfs(folder.c_str(), &volume) == 0 &&
         volume.f_type == MSDOS_SUPER_MAGIC && device_of(folder) != device_of(folder / "..");
}

Esp open_esp(const Path& folder) {
  if (!looks_like_esp(folder))
    throw InputError{folder.string() + " is not the top of a mounted FAT partition with an EFI folder"};
  return {folder, partition_of(folder), space(folder).available};
}

std::vector<FatVolume> mounted_esps(std::vector<Path> first) {
  std::vector<Path> folders = std::move(first);
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts{setmntent("/proc/self/mounts", "re"), endmntent};
  while (const mntent* const mount = mounts ? getmntent(mounts.get()) : nullptr) {
    if (std::string_view{mount->mnt_type} == "vfat") folders.emplace_back(mount->mnt_dir);
  }
  std::vector<FatVolume> volumes;
  for (const Path& folder : folders) {
    if (!looks_like_esp(folder)) continue;
    try {
      volumes.push_back({folder, partition_of(folder)});
    } catch (const InputError&) {
      volumes.push_back({folder, std::nullopt});
    }
  }
  return volumes;
}

}  // namespace barecount
