// gnu-efi's declarations, and the later ones that it lacks.
#pragma once

#define GNU_EFI_USE_MS_ABI
#include <efi/efi.h>

namespace barecount {

inline constexpr UINT64 kEfiMemoryReadOnly = 0x2'0000;

// UEFI Specification 2.10, section 37.7, "Memory Protection".
struct MemoryAttributeProtocol {
  static constexpr EFI_GUID kGuid{
      0xF4560CF6, 0x40EC, 0x4B4A, {0xA1, 0x92, 0xBF, 0x1D, 0x57, 0xD0, 0xB1, 0x89}};
  using Change = EFI_STATUS EFIAPI(MemoryAttributeProtocol* self, EFI_PHYSICAL_ADDRESS address, UINT64 bytes,
                                   UINT64 attributes);

  void* GetMemoryAttributes;
  Change* SetMemoryAttributes;
  Change* ClearMemoryAttributes;
};

// Platform Initialization Specification 1.8, volume 2, "DXE Services Table".
struct DxeServices {
  static constexpr EFI_GUID kGuid{
      0x05AD34BA, 0x6F02, 0x4214, {0x95, 0x2E, 0x4D, 0xA0, 0x39, 0x8E, 0x2B, 0xB9}};

  EFI_TABLE_HEADER Hdr;
  void *AddMemorySpace, *AllocateMemorySpace, *FreeMemorySpace, *RemoveMemorySpace, *GetMemorySpaceDescriptor;
  EFI_STATUS(EFIAPI* SetMemorySpaceAttributes)(EFI_PHYSICAL_ADDRESS address, UINT64 bytes, UINT64 attributes);
};

// EDK2 puts this on the handle of each device that the console writes to.
inline constexpr EFI_GUID kConsoleOutDeviceGuid{
    0xD3B36F2C, 0xD551, 0x11D4, {0x9A, 0x46, 0x00, 0x90, 0x27, 0x3F, 0xC1, 0x4D}};

}  // namespace barecount
