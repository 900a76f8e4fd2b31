#include "tests/stick/firmware/firmware.h"

namespace {

constexpr UINT64 kPage = 4096, kLowEnd = 0xA'0000, kFilling = 0x0123'4567'89AB'CDEF;
constexpr UINT32 kFsBase = 0xC000'0100, kGsBase = 0xC000'0101;

EFI_GET_VARIABLE original_get_variable;
bool holds_page[kLowEnd / kPage];

struct Segments {
  UINT64 fs, gs, fs_base, gs_base;
  bool operator==(const Segments&) const = default;
};
Segments own_segments;

// On COM1.
[[noreturn]] void hang(const char* why) {
  for (; *why; ++why) asm volatile("outb %0, %1" : : "a"(*why), "d"(UINT16{0x3F8}));
  for (;;) asm volatile("cli; hlt");
}

bool is_named(const CHAR16* name, const char16_t* wanted) {
  while (*wanted && *name == *wanted) ++name, ++wanted;
  return *name == *wanted;
}

EFI_STATUS EFIAPI get_variable(CHAR16* name, EFI_GUID* vendor, UINT32* attributes, UINTN* size, void* data) {
  const bool is_secure_boot = is_named(name, u"SecureBoot");
  if (!is_secure_boot && !is_named(name, u"SetupMode"))
    return original_get_variable(name, vendor, attributes, size, data);
  const bool fits = *size >= 1;
  *size = 1;
  if (!fits) return EFI_BUFFER_TOO_SMALL;
  *static_cast<UINT8*>(data) = is_secure_boot;
  if (attributes) *attributes = EFI_VARIABLE_BOOTSERVICE_ACCESS | EFI_VARIABLE_RUNTIME_ACCESS;
  return EFI_SUCCESS;
}

EFI_STATUS EFIAPI allow_any_file() { return EFI_SUCCESS; }

EFI_STATUS EFIAPI reset_system(EFI_RESET_TYPE /*type*/, EFI_STATUS /*status*/, UINTN /*size*/,
                               CHAR16* /*data*/) {
  hang("firmware: ResetSystem waits for a core\n");
}

UINT64 base_in(UINT32 msr) {
  UINT32 low = 0, high = 0;
  asm volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
  return UINT64{high} << 32 | low;
}

Segments segments() {
  Segments now{0, 0, base_in(kFsBase), base_in(kGsBase)};
  asm volatile("mov %%fs, %0; mov %%gs, %1" : "=r"(now.fs), "=r"(now.gs));
  return now;
}

template <class Visit>
void for_each_held_word(Visit visit) {
  for (UINT64 page = kPage; page < kLowEnd; page += kPage) {
    for (UINT64 at = page; holds_page[page / kPage] && at < page + kPage; at += 8)
      visit(*reinterpret_cast<volatile UINT64*>(at));
  }
}

// The kernel calls this after each of its other calls.
EFI_STATUS EFIAPI check_and_stall(UINTN microseconds) {
  if (own_segments.gs_base != 0 && segments() != own_segments) hang("firmware: FS or GS has changed\n");
  for_each_held_word([](const volatile UINT64& word) {
    if (word != kFilling) hang("firmware: low memory has changed\n");
  });
  return original.Stall(microseconds);
}

EFI_STATUS EFIAPI get_memory_map(UINTN* size, EFI_MEMORY_DESCRIPTOR* map, UINTN* key, UINTN* step,
                                 UINT32* version) {
  const EFI_STATUS status = original.GetMemoryMap(size, map, key, step, version);
  for (UINTN at = 0; status == EFI_SUCCESS && at < *size; at += *step) {
    auto* const entry = reinterpret_cast<EFI_MEMORY_DESCRIPTOR*>(reinterpret_cast<UINT8*>(map) + at);
    if (entry->PhysicalStart >> 32) entry->Attribute = EFI_MEMORY_UC;
  }
  return status;
}

}  // namespace

// And yet any file is started, as on MSI's boards.
void claim_secure_boot(EFI_RUNTIME_SERVICES* runtime) {
  original_get_variable = runtime->GetVariable;
  runtime->GetVariable = get_variable;
  // The one member of the Security2 Architectural Protocol judges each file.
  *protocol<decltype(&allow_any_file)>(
      nullptr, {0x94AB2F58, 0x1438, 0x4EF1, {0x91, 0x52, 0x18, 0x94, 0x1A, 0x3A, 0x0E, 0x68}}) =
      allow_any_file;
}

// As EDK2's does, once a core that it had parked in MWAIT is gone.
void hang_in_reset(EFI_RUNTIME_SERVICES* runtime) { runtime->ResetSystem = reset_system; }

// EDK2's gEfiConsoleOutDeviceGuid marks the console's devices. OVMF gives it to every display.
void use_only_last_display() {
  EFI_GUID graphics = EFI_GRAPHICS_OUTPUT_PROTOCOL_GUID;
  EFI_GUID console{0xD3B36F2C, 0xD551, 0x11D4, {0x9A, 0x46, 0, 0x90, 0x27, 0x3F, 0xC1, 0x4D}};
  EFI_HANDLE *handles = nullptr, previous = nullptr;
  UINTN count = 0;
  services->LocateHandleBuffer(ByProtocol, &graphics, nullptr, &count, &handles);
  for (UINTN index = 0; index < count; ++index) {
    if (!protocol<EFI_DEVICE_PATH>(handles[index], EFI_DEVICE_PATH_PROTOCOL_GUID)) continue;
    if (previous) services->UninstallProtocolInterface(previous, &console, nullptr);
    previous = handles[index];
  }
}

// As data of the boot services, like a Dell XPS 13 9350: see Linux's efi_free_boot_services.
void hold_low_memory() {
  for (UINT64 page = 0; page < kLowEnd; page += kPage) {
    EFI_PHYSICAL_ADDRESS address = page;
    holds_page[page / kPage] =
        services->AllocatePages(AllocateAddress, EfiBootServicesData, 1, &address) == EFI_SUCCESS;
  }
  for_each_held_word([](volatile UINT64& word) { word = kFilling; });
  services->Stall = check_and_stall;
}

void rely_on_fs_and_gs() {
  for (UINT32 msr = kFsBase; msr <= kGsBase; ++msr) asm volatile("wrmsr" : : "c"(msr), "a"(msr), "d"(1));
  own_segments = segments();
  services->Stall = check_and_stall;
}

// All above 4 GiB.
void leave_high_memory_uncached() { services->GetMemoryMap = get_memory_map; }
