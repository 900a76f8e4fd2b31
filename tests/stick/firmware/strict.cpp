// Makes OVMF as strict as the strictest firmware. It uses the call with which OVMF would protect memory
// itself, so the CPU enforces all of this:
// - no page from AllocatePages is executable until the Memory Attribute Protocol or the DXE services make it
// so;
// - that protocol refuses to make a page executable while it is writable, or if its type is not code;
// - an image's code is read-only, and the rest of it is not executable.
#include "tests/stick/firmware/firmware.h"

namespace {

constexpr UINT64 kReadOnly = 0x20000;

// Platform Initialization Specification 1.8, volume 2, "CPU Architectural Protocol".
struct CpuProtocol {
  void* others[7];
  EFI_STATUS(EFIAPI* SetMemoryAttributes)(CpuProtocol*, EFI_PHYSICAL_ADDRESS, UINT64, UINT64);
};

struct CodePages {
  EFI_PHYSICAL_ADDRESS begin, end;
  bool is_read_only;
};

CpuProtocol* cpu;
CodePages code[64];
unsigned codes;
void* attribute_protocol[3];

EFI_STATUS protect(EFI_PHYSICAL_ADDRESS address, UINT64 bytes, UINT64 attributes) {
  return cpu->SetMemoryAttributes(cpu, address, (bytes + 4095) / 4096 * 4096, attributes);
}

// GRUB runs its modules from a heap of code pages, which is spared. It is larger than the kernel can be.
EFI_STATUS EFIAPI allocate_pages(EFI_ALLOCATE_TYPE where, EFI_MEMORY_TYPE type, UINTN pages,
                                 EFI_PHYSICAL_ADDRESS* address) {
  const EFI_STATUS status = original.AllocatePages(where, type, pages, address);
  if (status != EFI_SUCCESS || (type != EfiLoaderData && type != EfiLoaderCode)) return status;
  if (type == EfiLoaderCode && pages > 512) return status;
  if (type == EfiLoaderCode) code[codes++ % 64] = {*address, *address + pages * 4096, false};
  return protect(*address, pages * 4096, EFI_MEMORY_XP);
}

EFI_STATUS EFIAPI free_pages(EFI_PHYSICAL_ADDRESS address, UINTN pages) {
  protect(address, pages * 4096, 0);
  return original.FreePages(address, pages);
}

CodePages* code_at(EFI_PHYSICAL_ADDRESS address, UINT64 bytes) {
  for (CodePages& each : code) {
    if (each.begin == address && each.end == address + bytes) return &each;
  }
  return nullptr;
}

EFI_STATUS EFIAPI set_attributes(void* /*self*/, EFI_PHYSICAL_ADDRESS address, UINT64 bytes,
                                 UINT64 attributes) {
  CodePages* const pages = code_at(address, bytes);
  if (!pages || attributes != kReadOnly) return EFI_UNSUPPORTED;
  pages->is_read_only = true;
  return protect(address, bytes, kReadOnly | EFI_MEMORY_XP);
}

EFI_STATUS EFIAPI clear_attributes(void* /*self*/, EFI_PHYSICAL_ADDRESS address, UINT64 bytes,
                                   UINT64 attributes) {
  const CodePages* const pages = code_at(address, bytes);
  if (!pages || !pages->is_read_only || attributes != EFI_MEMORY_XP) return EFI_ACCESS_DENIED;
  return protect(address, bytes, kReadOnly);
}

// A later OVMF has that protocol itself.
EFI_STATUS EFIAPI locate_protocol(EFI_GUID* guid, void* registration, void** found) {
  if (guid->Data1 != 0xF456'0CF6) return original.LocateProtocol(guid, registration, found);
  *found = attribute_protocol[1] ? attribute_protocol : nullptr;
  return *found ? EFI_SUCCESS : EFI_NOT_FOUND;
}

// GRUB 2.06 does not claim NX_COMPAT, and writes to its own code. Offsets are from Microsoft's "PE Format".
EFI_STATUS EFIAPI start_image(EFI_HANDLE handle, UINTN* exit_bytes, CHAR16** exit_data) {
  constexpr UINT32 kNxCompatible = 0x100, kExecute = 0x2000'0000;
  const auto* const image = protocol<EFI_LOADED_IMAGE>(handle, EFI_LOADED_IMAGE_PROTOCOL_GUID);
  const auto base = reinterpret_cast<UINT64>(image->ImageBase);
  const auto word = [&](UINT64 offset) { return *reinterpret_cast<const UINT32*>(base + offset); };
  const UINT64 header = word(0x3C), sections = header + 24 + (word(header + 20) & 0xFFFF);
  if (word(header + 92) >> 16 & kNxCompatible) {
    protect(base, image->ImageSize, EFI_MEMORY_XP);
    for (UINT64 section = sections; section < sections + UINT64{40} * (word(header + 4) >> 16);
         section += 40) {
      if (word(section + 36) & kExecute) protect(base + word(section + 12), word(section + 8), kReadOnly);
    }
  }
  return original.StartImage(handle, exit_bytes, exit_data);
}

// Intel SDM vol. 3A, "5-Level Paging": the number of levels changes only while paging is off. OVMF's selector
// 0x10 is 32-bit code, and all of this lies below 4 GiB.
void use_five_levels_if_there_are() {
  UINT32 leaf = 7, features = 0;
  asm volatile("cpuid" : "+a"(leaf), "+c"(features) : : "rbx", "rdx");
  if (!(features & 1 << 16)) return;
  alignas(4096) static UINT64 top[512];
  asm volatile("mov %%cr3, %0" : "=r"(top[0]));
  top[0] |= 3;
  asm volatile(
      "cli; mov %%cs, %%ecx; lea 2f(%%rip), %%rdx; lea 1f(%%rip), %%rax; pushq $0x10; push %%rax; lretq\n"
      ".code32\n"
      "1: mov %%cr0, %%eax; btr $31, %%eax; mov %%eax, %%cr0\n"
      "mov %%cr4, %%edi; bts $12, %%edi; mov %%edi, %%cr4; mov %%esi, %%cr3\n"
      "bts $31, %%eax; mov %%eax, %%cr0; push %%ecx; push %%edx; lret\n"
      ".code64\n"
      "2: sti"
      :
      : "S"(top)
      : "rax", "rcx", "rdx", "rdi", "memory");
}

}  // namespace

void forbid_executable_data(bool offers_attribute_protocol) {
  cpu = protocol<CpuProtocol>(nullptr,
                              {0x26BACCB1, 0x6F42, 0x11D4, {0xBC, 0xE7, 0, 0x80, 0xC7, 0x3C, 0x88, 0x81}});
  asm volatile("rdmsr; bts $11, %%eax; wrmsr" : : "c"(0xC000'0080) : "rax", "rdx");  // EFER.NXE
  use_five_levels_if_there_are();
  if (offers_attribute_protocol) {
    attribute_protocol[1] = reinterpret_cast<void*>(set_attributes);
    attribute_protocol[2] = reinterpret_cast<void*>(clear_attributes);
  }
  services->LocateProtocol = locate_protocol;
  services->AllocatePages = allocate_pages;
  services->FreePages = free_pages;
  services->StartImage = start_image;
}
