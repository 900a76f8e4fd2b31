#include "tests/stick/firmware/firmware.h"

namespace {

char quirks[256];

EFI_HANDLE device_of(EFI_HANDLE image) {
  return protocol<EFI_LOADED_IMAGE>(image, EFI_LOADED_IMAGE_PROTOCOL_GUID)->DeviceHandle;
}

void read_quirks(EFI_HANDLE self) {
  auto* const volume =
      protocol<EFI_SIMPLE_FILE_SYSTEM_PROTOCOL>(device_of(self), EFI_SIMPLE_FILE_SYSTEM_PROTOCOL_GUID);
  EFI_FILE *root = nullptr, *file = nullptr;
  char16_t path[] = u"\\EFI\\BOOT\\QUIRKS.TXT";
  UINTN size = sizeof quirks - 1;
  volume->OpenVolume(volume, &root);
  root->Open(root, &file, reinterpret_cast<CHAR16*>(path), EFI_FILE_MODE_READ, 0);
  file->Read(file, &size, quirks);
  file->Close(file);
  root->Close(root);
}

bool has_quirk(const char* name) {
  for (const char* start = quirks; *start; ++start) {
    UINTN length = 0;
    while (name[length] && start[length] == name[length]) ++length;
    if (!name[length]) return true;
  }
  return false;
}

EFI_STATUS start_next(EFI_HANDLE self) {
  constexpr char16_t kNext[] = u"\\EFI\\BOOT\\NEXT.EFI";
  auto* const start = protocol<EFI_DEVICE_PATH>(device_of(self), EFI_DEVICE_PATH_PROTOCOL_GUID);
  EFI_DEVICE_PATH* end = start;
  while (!IsDevicePathEnd(end)) end = NextDevicePathNode(end);
  static UINT8 path[512];
  const auto size = static_cast<UINTN>(reinterpret_cast<UINT8*>(end) - reinterpret_cast<UINT8*>(start));
  EFI_DEVICE_PATH file{MEDIA_DEVICE_PATH, MEDIA_FILEPATH_DP, {4 + sizeof kNext, 0}};
  services->CopyMem(path, start, size);
  services->CopyMem(path + size, &file, 4);
  services->CopyMem(path + size + 4, const_cast<char16_t*>(kNext), sizeof kNext);
  services->CopyMem(path + size + 4 + sizeof kNext, end, 4);
  EFI_HANDLE next = nullptr;
  const EFI_STATUS status =
      services->LoadImage(FALSE, self, reinterpret_cast<EFI_DEVICE_PATH*>(path), nullptr, 0, &next);
  return status != EFI_SUCCESS ? status : services->StartImage(next, nullptr, nullptr);
}

}  // namespace

extern "C" EFI_STATUS EFIAPI efi_main(EFI_HANDLE self, EFI_SYSTEM_TABLE* system) {
  services = system->BootServices;
  services->CopyMem(&original, services, sizeof original);
  read_quirks(self);
  if (has_quirk("secure-boot")) claim_secure_boot(system->RuntimeServices);
  if (has_quirk("reset-hangs")) hang_in_reset(system->RuntimeServices);
  if (has_quirk("last-display")) use_only_last_display();
  if (has_quirk("no-low-memory")) hold_low_memory();
  if (has_quirk("fs-and-gs")) rely_on_fs_and_gs();
  if (has_quirk("uncached-top")) leave_high_memory_uncached();
  if (has_quirk("no-execute")) forbid_executable_data(has_quirk("attribute-protocol"));
  return start_next(self);
}
