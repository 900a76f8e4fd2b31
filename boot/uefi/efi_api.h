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

}  // namespace barecount
