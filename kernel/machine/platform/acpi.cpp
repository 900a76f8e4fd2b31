#include "kernel/machine/platform/acpi.h"

#include <algorithm>

namespace barecount {
namespace {

constexpr size_t kHeaderBytes = 36;
constexpr uint32_t kMaxTableBytes = 1 << 20;

}  // namespace

// Checksums are not checked: firmware ships with wrong ones, and Linux only warns of them.
Bytes Acpi::table_at(uint64_t address, std::string_view signature) const {
  const uint8_t* const header =
      address == 0 ? nullptr : memory_.map({address, address + kHeaderBytes}, Caching::Memory);
  if (!header || as_text({header, 4}) != signature) return {};
  const uint32_t length = *read_at<uint32_t>({header, kHeaderBytes}, 4);
  if (length < kHeaderBytes || length > kMaxTableBytes) return {};
  const uint8_t* const table = memory_.map({address, address + length}, Caching::Memory);
  return table ? Bytes{table, length} : Bytes{};
}

Bytes Acpi::find(std::string_view signature) const {
  if (!as_text(rsdp_).starts_with("RSD PTR ")) return {};
  const bool has_wide_list = read_at<uint8_t>(rsdp_, 15) >= 2;
  Bytes list = has_wide_list ? table_at(read_at<uint64_t>(rsdp_, 24).value_or(0), "XSDT") : Bytes{};
  const size_t entry_bytes = list.empty() ? 4 : 8;
  if (list.empty()) list = table_at(read_at<uint32_t>(rsdp_, 16).value_or(0), "RSDT");

  for (size_t offset = kHeaderBytes; offset + entry_bytes <= list.size(); offset += entry_bytes) {
    const uint64_t address =
        entry_bytes == 8 ? *read_at<uint64_t>(list, offset) : *read_at<uint32_t>(list, offset);
    if (const Bytes table = table_at(address, signature); !table.empty()) return table;
  }
  return {};
}

Bytes Acpi::dsdt() const {
  constexpr size_t kDsdt = 40, kWideDsdt = 140;
  const Bytes fadt = find("FACP");
  const Bytes table = table_at(read_at<uint64_t>(fadt, kWideDsdt).value_or(0), "DSDT");
  return table.empty() ? table_at(read_at<uint32_t>(fadt, kDsdt).value_or(0), "DSDT") : table;
}

void add_cores(Bytes madt, ApicIds& ids) {
  constexpr size_t kFirstEntry = 44;
  constexpr uint8_t kLocalApic = 0, kLocalX2Apic = 9;
  constexpr uint32_t kEnabled = 1;
  for_each_entry(madt, kFirstEntry, [&](Bytes entry) {
    const bool is_wide = entry[0] == kLocalX2Apic;
    if (!is_wide && entry[0] != kLocalApic) return;
    if (!(read_at<uint32_t>(entry, is_wide ? 8 : 4).value_or(0) & kEnabled)) return;
    const uint32_t id = is_wide ? *read_at<uint32_t>(entry, 4) : entry[3];
    const bool is_broadcast = id == (is_wide ? UINT32_MAX : UINT8_MAX);
    if (!is_broadcast && !ids.full() && std::find(ids.begin(), ids.end(), id) == ids.end()) ids.push_back(id);
  });
}

}  // namespace barecount
