// ACPI's root pointer, table lists, MADT, SPCR, SRAT and SLIT. An input is physical memory, with the pointer
// at 0.
#include "kernel/machine/platform/acpi.h"

#include <set>

#include "kernel/machine/platform/numa.h"
#include "kernel/machine/platform/uart.h"
#include "tests/fuzz/target.h"

namespace barecount::fuzz::acpi_target {
namespace {

// Each mapping is a copy of its own, so that ASan sees a read past its end.
class Memory final : public PhysicalMemory {
 public:
  explicit Memory(Bytes bytes) : bytes_(bytes) {}

  uint8_t* map(Range range, Caching /*caching*/) override {
    const auto part = slice(bytes_, range.begin, range.size());
    return part ? mappings_.emplace_back(part->begin(), part->end()).data() : nullptr;
  }

 private:
  Bytes bytes_;
  std::vector<std::vector<uint8_t>> mappings_;
};

Bytes checked_table(const Acpi& acpi, std::string_view signature) {
  const Bytes table = acpi.find(signature);
  if (!table.empty()) {
    REQUIRE(table.size() >= 36 && as_text(table).starts_with(signature));
    REQUIRE(read_at<uint32_t>(table, 4) == table.size());
  }
  return table;
}

// A core has some of the memory, and each page is either local or remote.
void check_nodes(const Acpi& acpi) {
  constexpr Range kFree{1 << 20, 1 << 30};
  MemoryMap free;
  free.add(kFree);
  const NodeMemory memory = Numa{checked_table(acpi, "SRAT"), checked_table(acpi, "SLIT")}.divide(free, 0);
  uint64_t bytes = 0;
  for (const MemoryMap* part : {&memory.local, &memory.remote}) {
    for (const Range& range : part->ranges()) bytes += range.size();
  }
  REQUIRE(!memory.local.ranges().empty() && bytes == kFree.size());
}

bool check(std::string_view input) {
  Memory memory{as_bytes(input)};
  const Acpi acpi{as_bytes(input.substr(0, 36)), memory};
  const Bytes madt = checked_table(acpi, "APIC");
  ApicIds ids;
  add_cores(madt, ids);
  const std::set<uint32_t> distinct{ids.begin(), ids.end()};
  REQUIRE(distinct.size() == ids.size() && !distinct.contains(UINT32_MAX) && ids.size() <= madt.size() / 8);
  add_cores(madt, ids);
  REQUIRE(ids.size() == distinct.size());

  check_nodes(acpi);
  if (const auto port = console_in(checked_table(acpi, "SPCR"))) {
    const uint64_t last_address = port->stride == 0 ? UINT16_MAX : UINT64_MAX - 1;
    REQUIRE(port->address != 0 &&
            __int128{port->address} + 8 * std::max(port->stride, 1U) - 1 <= last_address);
    REQUIRE(port->stride == 0 || port->address % port->stride == 0);
    REQUIRE(port->baud == 0 || kFastestBaud % port->baud == 0);
  }
  return !ids.empty();
}

// ACPI Specification 6.5, sections 5.2.5 to 5.2.12. Each part takes 128 bytes.
std::string table(const char* signature, const std::string& body) {
  std::string bytes =
      signature + packed(static_cast<uint32_t>(36 + body.size())) + std::string(28, '\0') + body;
  bytes.resize(128);
  return bytes;
}

std::string memory_with(uint8_t revision, const std::string& console_address) {
  std::string root = "RSD PTR .OEM ID" + packed(revision, 128, 36, uint64_t{256});
  root.resize(128);
  const std::string local_apics = packed(0x0000'0800, 1, 0x0201'0800, 1, 0x0302'0800, 0);
  return root + table("RSDT", packed(384, 512, 640, 768)) +
         table("XSDT", packed(uint64_t{512}, uint64_t{384})) +
         table("APIC", packed(0xFEE0'0000, 1) + local_apics + packed(0x1009, 300, 1, 3)) +
         table("SPCR", packed(0) + console_address + std::string(6, '\0') + '\7' + std::string(21, '\0')) +
         table("SRAT", packed(1, 0, 0) + packed(0x1000, 1, 0, 0) +
                           packed(0x1'2801, 0, 0, 0, 1 << 28, 0, 0, 1, 0, 0)) +
         table("SLIT", packed(2, 0, 0x0A14'140A));
}

Inputs seeds() {
  return {memory_with(0, packed(0x0100'0801, uint64_t{0x3F8})),
          memory_with(2, packed(0x0300'2000, uint64_t{0xFE03'2000}))};
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::acpi_target
