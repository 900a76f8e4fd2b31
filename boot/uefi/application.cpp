// The UEFI application: copies the x86-64 kernel below 4 GiB, makes its code executable and nothing else, and
// enters it. It has no relocations, so no variable here may start with an address in it.
#include <cstddef>

#include "boot/uefi/efi_api.h"
#include "boot/uefi/handoff.h"

#pragma GCC visibility push(hidden)
extern "C" const uint8_t image_base[], kernel_file[], kernel_file_end[];
#pragma GCC visibility pop

namespace barecount {
namespace {

// Follows the Multiboot2 header, in boot/multiboot.asm. Offsets from the kernel's start.
struct KernelLayout {
  static constexpr size_t kOffset = 128;
  uint32_t entry, code_end, end;
};

EFI_STATUS refuse(EFI_SYSTEM_TABLE* system, EFI_STATUS status, const char16_t* message) {
  constexpr UINTN kMicrosecondsToRead = 5'000'000;
  system->ConOut->OutputString(system->ConOut, reinterpret_cast<CHAR16*>(const_cast<char16_t*>(message)));
  system->BootServices->Stall(kMicrosecondsToRead);
  return status;
}

// Without the protocol, EfiLoaderCode is executable as it comes. With it, no page may be.
EFI_STATUS make_executable(EFI_BOOT_SERVICES* services, EFI_PHYSICAL_ADDRESS address, UINT64 bytes) {
  EFI_GUID guid = MemoryAttributeProtocol::kGuid;
  void* found = nullptr;
  if (services->LocateProtocol(&guid, nullptr, &found) != EFI_SUCCESS) return EFI_SUCCESS;
  auto* const attributes = static_cast<MemoryAttributeProtocol*>(found);
  attributes->SetMemoryAttributes(attributes, address, bytes, kEfiMemoryReadOnly);
  return attributes->ClearMemoryAttributes(attributes, address, bytes, EFI_MEMORY_XP);
}

// The kernel is one stretch of memory: its code, and then its data as pages of another type.
EFI_STATUS allocate(EFI_BOOT_SERVICES* services, EFI_PHYSICAL_ADDRESS& address, UINTN code_pages,
                    UINTN pages) {
  address = 0xFFFF'FFFF;
  const EFI_STATUS status = services->AllocatePages(AllocateMaxAddress, EfiLoaderData, pages, &address);
  if (status != EFI_SUCCESS) return status;
  const EFI_TPL before = services->RaiseTPL(TPL_NOTIFY);  // No timer's handler may take the pages in between.
  services->FreePages(address, code_pages);
  const EFI_STATUS retyped = services->AllocatePages(AllocateAddress, EfiLoaderCode, code_pages, &address);
  services->RestoreTPL(before);
  return retyped;
}

}  // namespace

extern "C" EFI_STATUS EFIAPI efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE* system) {
  EFI_BOOT_SERVICES* const services = system->BootServices;
  const auto& layout = *reinterpret_cast<const KernelLayout*>(kernel_file + KernelLayout::kOffset);
  const UINTN bytes = layout.end + EFI_PAGE_SIZE;  // The last page is the Handoff's.
  EFI_PHYSICAL_ADDRESS kernel = 0;
  if (const EFI_STATUS status =
          allocate(services, kernel, layout.code_end / EFI_PAGE_SIZE, bytes / EFI_PAGE_SIZE))
    return refuse(system, status, u"barecount: the firmware has no memory below 4 GiB for the kernel\r\n");

  services->SetMem(reinterpret_cast<void*>(kernel), bytes, 0);
  services->CopyMem(reinterpret_cast<void*>(kernel), const_cast<uint8_t*>(kernel_file),
                    static_cast<UINTN>(kernel_file_end - kernel_file));
  if (const EFI_STATUS status = make_executable(services, kernel, layout.code_end))
    return refuse(system, status, u"barecount: the firmware will not make the kernel's code executable\r\n");

  auto* const handoff = reinterpret_cast<Handoff*>(kernel + layout.end);
  *handoff = {Handoff::kMagic, reinterpret_cast<uintptr_t>(system), reinterpret_cast<uintptr_t>(image),
              reinterpret_cast<uintptr_t>(image_base)};
  asm volatile("call *%0" : : "r"(kernel + layout.entry), "b"(handoff) : "memory");
  __builtin_unreachable();
}

}  // namespace barecount
