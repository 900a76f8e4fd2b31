// The firmware's tables and protocols, as gnu-efi declares them.
#pragma once

#include "boot/uefi/efi_api.h"
#include "kernel/machine/arch/uefi.h"

namespace barecount {

inline EFI_SYSTEM_TABLE* system_table(const Uefi& uefi) {
  return reinterpret_cast<EFI_SYSTEM_TABLE*>(uefi.handles().system_table);
}
inline EFI_HANDLE image_handle(const Uefi& uefi) {
  return reinterpret_cast<EFI_HANDLE>(uefi.handles().image);
}
inline EFI_BOOT_SERVICES* boot_services(Uefi& uefi) { return uefi.read(&system_table(uefi)->BootServices); }
inline EFI_RUNTIME_SERVICES* runtime_services(Uefi& uefi) {
  return uefi.read(&system_table(uefi)->RuntimeServices);
}

// Null if the handle lacks that protocol.
template <class Protocol>
Protocol* protocol_of(Uefi& uefi, EFI_HANDLE handle, EFI_GUID guid) {
  void* found = nullptr;
  const bool has_it =
      handle && uefi.call(&boot_services(uefi)->HandleProtocol, handle, &guid, &found) == EFI_SUCCESS;
  return has_it ? static_cast<Protocol*>(found) : nullptr;
}

// Also for one that is only a mark, and has no interface.
inline bool has_protocol(Uefi& uefi, EFI_HANDLE handle, EFI_GUID guid) {
  void* found = nullptr;
  return uefi.call(&boot_services(uefi)->HandleProtocol, handle, &guid, &found) == EFI_SUCCESS;
}

// Of any handle.
template <class Protocol>
Protocol* find_protocol(Uefi& uefi, EFI_GUID guid) {
  void* found = nullptr;
  const bool has_it = uefi.call(&boot_services(uefi)->LocateProtocol, &guid, nullptr, &found) == EFI_SUCCESS;
  return has_it ? static_cast<Protocol*>(found) : nullptr;
}

inline EFI_LOADED_IMAGE loaded_image(Uefi& uefi) {
  const auto* const image =
      protocol_of<EFI_LOADED_IMAGE>(uefi, image_handle(uefi), EFI_LOADED_IMAGE_PROTOCOL_GUID);
  return image ? uefi.read(image) : EFI_LOADED_IMAGE{};
}

}  // namespace barecount
