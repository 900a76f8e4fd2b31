#include "kernel/machine/arch/x86_64/uefi_tables.h"

extern "C" uint64_t call_firmware(uint64_t function, uint64_t arguments);
extern "C" uint8_t kernel_begin[];

namespace barecount {

Bytes Uefi::bytes_at(const void* in_firmware, size_t size) {
  const auto address = reinterpret_cast<uintptr_t>(in_firmware);
  const uint8_t* const bytes = map_.map({address, address + size}, Caching::Memory);
  return bytes ? Bytes{bytes, size} : Bytes{};
}

// The kernel's stacks lie in its image.
uint64_t Uefi::physical_address(const void* pointer) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  if (address >= reinterpret_cast<uintptr_t>(kernel_begin)) return map_.physical_address(pointer);
  return address >= kMemoryWindow ? address - kMemoryWindow : address;
}

uint64_t Uefi::call_address(uint64_t function, const Arguments& arguments) {
  const auto low_alias =
      reinterpret_cast<decltype(&call_firmware)>(physical_address(reinterpret_cast<void*>(&call_firmware)));
  return low_alias(function, physical_address(&arguments));
}

// Firmware that has the variable but will not give it is taken to have Secure Boot on.
bool Uefi::has_secure_boot() {
  EFI_GUID vendor = EFI_GLOBAL_VARIABLE;
  char16_t name[] = u"SecureBoot";
  uint8_t is_on = 0;
  UINTN size = sizeof is_on;
  const uint64_t status = call(&runtime_services(*this)->GetVariable, reinterpret_cast<CHAR16*>(name),
                               &vendor, nullptr, &size, &is_on);
  return status == EFI_SUCCESS ? is_on != 0 : status != EFI_NOT_FOUND && status != EFI_UNSUPPORTED;
}

Bytes Uefi::find_rsdp() {
  constexpr std::pair<EFI_GUID, size_t> kVersions[] = {{ACPI_20_TABLE_GUID, 36}, {ACPI_TABLE_GUID, 20}};
  const EFI_SYSTEM_TABLE system = read(system_table(*this));
  for (const auto& [guid, size] : kVersions) {
    for (size_t index = 0; index < system.NumberOfTableEntries; ++index) {
      const EFI_CONFIGURATION_TABLE table = read(system.ConfigurationTable + index);
      if (bytes_of(table.VendorGuid) == bytes_of(guid)) return bytes_at(table.VendorTable, size);
    }
  }
  return {};
}

void Uefi::stop_watchdog() { call(&boot_services(*this)->SetWatchdogTimer, 0, 0, 0, nullptr); }

void Uefi::take_pending_interrupts() { call(&boot_services(*this)->Stall, 1); }

void Uefi::reset_system(bool switches_off) {
  call(&runtime_services(*this)->ResetSystem, switches_off ? EfiResetShutdown : EfiResetCold, EFI_SUCCESS, 0,
       nullptr);
}

void Uefi::exit_application() {
  call(&boot_services(*this)->Exit, image_handle(*this), EFI_ABORTED, 0, nullptr);
}

}  // namespace barecount
