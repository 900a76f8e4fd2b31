#include "kernel/core/base/ucs2.h"
#include "kernel/machine/arch/x86_64/uefi_tables.h"

namespace barecount {
namespace {

// FAT's names have at most 255 letters.
constexpr size_t kMostPathLetters = 320;
using VolumePath = Text<3 * kMostPathLetters>;

Status check(uint64_t status, std::string_view action) {
  const auto because = [&](std::string_view cause) {
    return fail("the firmware could not ", action, " (error ", status & ~EFI_ERROR_MASK, ')', cause);
  };
  switch (status) {
    case EFI_SUCCESS: return Done{};
    case EFI_WRITE_PROTECTED: return fail("the stick is write-protected");
    case EFI_NOT_FOUND: return because(": there is no such file");
    case EFI_TIMEOUT:
    case EFI_NO_MEDIA:
    case EFI_MEDIA_CHANGED: return because(": the stick does not answer, and may have been unplugged");
    case EFI_VOLUME_CORRUPTED: return because(": the file system is damaged");
    case EFI_DEVICE_ERROR: return because(": the stick has failed, is unplugged, or is write-protected");
    default: return because("");
  }
}

EFI_FILE* as_file(void* handle) { return static_cast<EFI_FILE*>(handle); }

// Some firmware hands a buffer straight to a controller, which may need it aligned.
alignas(kPageBytes) std::array<char, kMostTransferBytes> transfer_buffer;

}  // namespace

UefiVolume::UefiVolume(Uefi& uefi, std::string_view folder)
    : uefi_(uefi), folder_(folder), device_(loaded_image(uefi).DeviceHandle) {
  const auto* const path = protocol_of<uint8_t>(uefi, device_, EFI_DEVICE_PATH_PROTOCOL_GUID);
  for (size_t size = 0; path && !has_device_path_;) {
    const EFI_DEVICE_PATH node = uefi.read(reinterpret_cast<const EFI_DEVICE_PATH*>(path + size));
    const auto node_bytes = static_cast<size_t>(DevicePathNodeLength(&node));
    size += node_bytes;
    if (node_bytes < sizeof node || size > device_path_.size()) break;
    has_device_path_ = IsDevicePathEnd(&node);
    if (has_device_path_) std::ranges::copy(uefi.bytes_at(path, size), device_path_.begin());
  }
}

// The USB driver finds a new device on a timer. Each round connects one more node of the path.
void UefiVolume::reconnect() {
  constexpr unsigned kRounds = 30, kMicroseconds = 100'000;
  const EFI_BOOT_SERVICES* const services = boot_services(uefi_);
  EFI_GUID guid = EFI_DEVICE_PATH_PROTOCOL_GUID;
  // The file system's driver would go on giving its cache, and its verdict on the old device.
  uefi_.call(&services->DisconnectController, device_, nullptr, nullptr);
  for (unsigned round = 0; round < kRounds; ++round) {
    uefi_.call(&services->Stall, kMicroseconds);
    auto* rest = reinterpret_cast<EFI_DEVICE_PATH*>(uefi_.physical_address(device_path_.data()));
    EFI_HANDLE nearest = nullptr;
    if (uefi_.call(&services->LocateDevicePath, &guid, &rest, &nearest) != EFI_SUCCESS) return;
    uefi_.call(&services->ConnectController, nearest, nullptr, nullptr, TRUE);
    if (const EFI_DEVICE_PATH node = uefi_.read(rest); !IsDevicePathEnd(&node)) continue;
    device_ = nearest;
    if (protocol_of<void>(uefi_, device_, EFI_SIMPLE_FILE_SYSTEM_PROTOCOL_GUID)) return;
  }
}

// EDK2 polls its root hubs every 100 ms. Until it has, each transfer to a device that is gone waits for its
// time-out, and is tried again.
void UefiVolume::wait_for_hotplug() {
  constexpr unsigned kMicroseconds = 300'000;
  uefi_.call(&boot_services(uefi_)->Stall, kMicroseconds);
}

Status UefiVolume::mount() {
  if (root_) close(std::exchange(root_, nullptr));
  if (has_mounted_ && has_device_path_) reconnect();
  auto* const volume =
      protocol_of<EFI_SIMPLE_FILE_SYSTEM_PROTOCOL>(uefi_, device_, EFI_SIMPLE_FILE_SYSTEM_PROTOCOL_GUID);
  if (!volume) {
    return fail(has_mounted_ ? "the stick is gone, and may have been unplugged"
                             : "the firmware offers no files on the device that it booted from");
  }
  has_mounted_ = true;
  EFI_FILE* root = nullptr;
  TRY(check(uefi_.call(&volume->OpenVolume, volume, &root), "open the stick"));
  root_ = root;
  return Done{};
}

Result<void*> UefiVolume::open(std::string_view path, bool writes) {
  if (path.starts_with('/')) path.remove_prefix(1);
  std::array<char16_t, kMostPathLetters> name{};
  to_ucs2(VolumePath::of('/', folder_, folder_.empty() ? "" : "/", path), name);
  std::ranges::replace(name, u'/', u'\\');
  EFI_FILE *const root = as_file(root_), *file = nullptr;
  TRY(check(uefi_.call(&root->Open, root, &file, reinterpret_cast<CHAR16*>(name.data()),
                       EFI_FILE_MODE_READ | (writes ? EFI_FILE_MODE_WRITE : 0), 0),
            Reason::of("open ", path)));
  return file;
}

void UefiVolume::close(void* file) { uefi_.call(&as_file(file)->Close, as_file(file)); }

Result<uint64_t> UefiVolume::size_of(void* handle) {
  constexpr UINT64 kEndOfFile = UINT64_MAX;
  EFI_FILE* const file = as_file(handle);
  UINT64 size = 0;
  TRY(check(uefi_.call(&file->SetPosition, file, kEndOfFile), "find a file's size"));
  TRY(check(uefi_.call(&file->GetPosition, file, &size), "find a file's size"));
  return size;
}

// Linux's EFI stub reads a mebibyte at a time, since some firmware fails on more.
Status UefiVolume::read(void* handle, uint64_t offset, std::span<char> bytes) {
  constexpr size_t kMostAtOnce = 1 << 20;
  EFI_FILE* const file = as_file(handle);
  TRY(check(uefi_.call(&file->SetPosition, file, offset), "read"));
  while (!bytes.empty()) {
    const size_t wanted = std::min(bytes.size(), kMostAtOnce);
    UINTN size = wanted;
    TRY(check(uefi_.call(&file->Read, file, &size, bytes.data()), "read"));
    if (size != wanted) return fail("the firmware could read only part of a file");
    bytes = bytes.subspan(size);
  }
  return Done{};
}

Status UefiVolume::write(void* handle, uint64_t offset, std::span<const char> bytes) {
  EFI_FILE* const file = as_file(handle);
  UINTN size = bytes.size();
  TRY(check(uefi_.call(&file->SetPosition, file, offset), "write"));
  TRY(check(uefi_.call(&file->Write, file, &size, const_cast<char*>(bytes.data())), "write"));
  if (size != bytes.size()) return fail("the firmware could write only part of the slot");
  return Done{};
}

Status UefiVolume::flush(void* file) {
  return check(uefi_.call(&as_file(file)->Flush, as_file(file)), "write");
}

Result<BootFile> UefiVolume::load(std::string_view path, std::string_view name, uint64_t most) {
  void* const file = TRY(open(path, false));
  const auto read_whole = [&]() -> Result<BootFile> {
    const size_t size = std::min(TRY(size_of(file)), most);
    const std::span<char> memory = uefi_.allocate(size + name.size());
    if (memory.empty()) return fail(path, " does not fit in memory");
    TRY(read(file, 0, memory.first(size)));
    name.copy(memory.data() + size, name.size());
    return BootFile{{memory.data() + size, name.size()}, memory.first(size)};
  };
  Result<BootFile> loaded = read_whole();
  close(file);
  return loaded;
}

Status UefiVolume::list(std::string_view folder, Visitor& visitor) {
  const Result<void*> opened = open(folder, false);
  if (!opened.ok()) return Done{};
  EFI_FILE* const directory = as_file(opened.value());
  const auto visit_all = [&]() -> Status {
    for (;;) {
      alignas(EFI_FILE_INFO) std::array<char16_t, sizeof(EFI_FILE_INFO) / 2 + kMostPathLetters> entry{};
      UINTN size = sizeof entry;
      TRY(check(uefi_.call(&directory->Read, directory, &size, entry.data()), "list a folder"));
      if (size == 0) return Done{};
      if (read_at<EFI_FILE_INFO>(as_bytes(bytes_of(entry)), 0)->Attribute & EFI_FILE_DIRECTORY) continue;
      auto path = VolumePath::of(folder, '/');
      put_ucs2(path, std::span{entry}.subspan(offsetof(EFI_FILE_INFO, FileName) / 2));
      TRY(visitor.visit(path));
    }
  };
  Status status = visit_all();
  close(directory);
  return status;
}

Result<uint64_t> UefiFile::open(std::string_view path) {
  if (file_) volume_.close(std::exchange(file_, nullptr));
  TRY(volume_.mount());
  file_ = TRY(volume_.open(path, true));
  return size_ = TRY(size());
}

// The buffer is wiped first, so that a read which moves nothing cannot pass for a read-back.
Status UefiFile::read(uint64_t offset, std::span<char> bytes) {
  const std::span<char> buffer = std::span{transfer_buffer}.first(bytes.size());
  std::ranges::fill(buffer, 0);
  TRY(volume_.read(file_, offset, buffer));
  std::ranges::copy(buffer, bytes.begin());
  return Done{};
}

Status UefiFile::write(uint64_t offset, std::span<const char> bytes) {
  if (offset + bytes.size() > size_) return fail("a write would pass the end of its file");
  std::ranges::copy(bytes, transfer_buffer.begin());
  return volume_.write(file_, offset, std::span{transfer_buffer}.first(bytes.size()));
}

}  // namespace barecount
