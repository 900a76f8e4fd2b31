// A UEFI application that makes OVMF behave as the firmware of real PCs does, and then starts
// \EFI\BOOT\NEXT.EFI. The words in \EFI\BOOT\QUIRKS.TXT say how. It shares no declaration with the
// application that it examines.
#pragma once

#define GNU_EFI_USE_MS_ABI
#include <efi/efi.h>

// `original` is the table as OVMF made it.
inline constinit EFI_BOOT_SERVICES *services = nullptr, original{};

// Of any handle, if that is null.
template <class T>
T* protocol(EFI_HANDLE handle, EFI_GUID guid) {
  void* found = nullptr;
  handle ? services->HandleProtocol(handle, &guid, &found) : services->LocateProtocol(&guid, nullptr, &found);
  return static_cast<T*>(found);
}

void forbid_executable_data(bool offers_attribute_protocol);

void claim_secure_boot(EFI_RUNTIME_SERVICES* runtime);
void hang_in_reset(EFI_RUNTIME_SERVICES* runtime);
void use_only_last_display();
void hold_low_memory();
void rely_on_fs_and_gs();
void leave_high_memory_uncached();
