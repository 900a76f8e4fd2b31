// The UEFI application: copies the x86-64 kernel below 4 GiB, makes its code executable and nothing else, and
// enters it. It has no relocations, so no variable here may start with an address in it.
#include <bit>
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

// By the firmware's page tables, which map all memory at its own address. Intel SDM vol. 3A, "Access Rights".
bool is_executable(EFI_PHYSICAL_ADDRESS address, UINT64 bytes) {
  constexpr uint64_t kLargePage = 1 << 7, kFiveLevels = 1 << 12, kAddress = 0x000F'FFFF'FFFF'F000,
                     kNoExecute = uint64_t{1} << 63;
  uint64_t cr3 = 0, cr4 = 0;
  asm volatile("mov %%cr3, %0; mov %%cr4, %1" : "=r"(cr3), "=r"(cr4));
  for (uint64_t page = address; page < address + bytes; page += EFI_PAGE_SIZE) {
    uint64_t entry = cr3 & kAddress;
    for (unsigned level = cr4 & kFiveLevels ? 5 : 4; level > 0 && !(entry & kLargePage); --level) {
      entry = reinterpret_cast<const uint64_t*>(entry & kAddress)[(page >> (3 + 9 * level)) % 512];
      if (entry & kNoExecute) return false;
    }
  }
  return true;
}

const DxeServices* find_dxe_services(const EFI_SYSTEM_TABLE* system) {
  for (UINTN index = 0; index < system->NumberOfTableEntries; ++index) {
    const EFI_CONFIGURATION_TABLE& table = system->ConfigurationTable[index];
    if (std::bit_cast<__int128>(table.VendorGuid) == std::bit_cast<__int128>(DxeServices::kGuid))
      return static_cast<const DxeServices*>(table.VendorTable);
  }
  return nullptr;
}

// Firmware from before the Memory Attribute Protocol may forbid execution too. The DXE services are not meant
// for applications, so they are called only if that is so.
bool make_executable(EFI_SYSTEM_TABLE* system, EFI_PHYSICAL_ADDRESS address, UINT64 bytes) {
  EFI_GUID guid = MemoryAttributeProtocol::kGuid;
  void* found = nullptr;
  if (system->BootServices->LocateProtocol(&guid, nullptr, &found) == EFI_SUCCESS) {
    auto* const attributes = static_cast<MemoryAttributeProtocol*>(found);
    attributes->SetMemoryAttributes(attributes, address, bytes, kEfiMemoryReadOnly);
    if (attributes->ClearMemoryAttributes(attributes, address, bytes, EFI_MEMORY_XP) == EFI_SUCCESS)
      return true;
  }
  if (is_executable(address, bytes)) return true;
  if (const DxeServices* const dxe = find_dxe_services(system))
    dxe->SetMemorySpaceAttributes(address, bytes, EFI_MEMORY_WB);
  return is_executable(address, bytes);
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
  if (!make_executable(system, kernel, layout.code_end))
    return refuse(system, EFI_ACCESS_DENIED,
                  u"barecount: the firmware will not make the kernel's code executable\r\n");

  auto* const handoff = reinterpret_cast<Handoff*>(kernel + layout.end);
  *handoff = {Handoff::kMagic, reinterpret_cast<uintptr_t>(system), reinterpret_cast<uintptr_t>(image),
              reinterpret_cast<uintptr_t>(image_base)};
  asm volatile("call *%0" : : "r"(kernel + layout.entry), "b"(handoff) : "memory");
  __builtin_unreachable();
}

}  // namespace barecount
