// Dumps of CPUID. Written out again, a dump is the same CPU, and its text stays a value for QEMU.
#include "host/model/cpuid_dump.h"

#include <fmt/core.h>

#include "host/model/features.h"
#include "tests/fuzz/target.h"

namespace barecount::fuzz::cpuid_dump_target {
namespace {

std::string row(uint32_t leaf, const CpuidLeaf& value) {
  return fmt::format("   {:#010x} 0x00: eax={:#010x} ebx={:#010x} ecx={:#010x} edx={:#010x}\n", leaf,
                     value.eax, value.ebx, value.ecx, value.edx);
}

std::string dump_of(const model::Cpuid& cpuid) {
  std::string dump = "CPU:\n";
  for (const uint32_t first : {0U, model::kExtendedLeaves}) {
    for (uint32_t leaf = first; leaf < first + 0x30; ++leaf) {
      if (cpuid.was_set(leaf)) dump += row(leaf, model::Cpuid{cpuid}.at(leaf));
    }
  }
  return dump;
}

bool check(std::string_view input) {
  model::Cpuid cpuid;
  if (!is_accepted([&] { cpuid = model::read_cpuid_dump(file_with(input)).front(); })) return false;
  REQUIRE(cpuid.was_set(0) && cpuid.was_set(1));
  REQUIRE(cpuid.signature().vendor.size() <= 12 && cpuid.brand().size() <= 48);
  const std::string dump = dump_of(cpuid);
  REQUIRE(dump_of(model::read_cpuid_dump(file_with(dump)).front()) == dump);
  REQUIRE(dump_of(model::read_cpuid_dump(file_with("Text above\n" + with_crlf(input))).front()) == dump);

  std::string option;
  if (is_accepted([&] { option = model::qemu_cpu_option(cpuid); })) REQUIRE(option.find('\0') == option.npos);
  return true;
}

Inputs seeds() {
  const std::string intel =
      row(0, {0xA, 0x756E'6547, 0x6C65'746E, 0x4965'6E69}) + row(1, {0x1'06A5, 0, 0x0098'E3BD, 0xBFEB'FBFF}) +
      row(7, {}) + row(0xA, {0x0730'0403, 0, 0, 0x603}) + row(0x8000'0000, {0x8000'0004}) +
      row(0x8000'0001, {0, 0, 1, 0x2810'0800}) + row(0x8000'0002, model::spell("Some CPU, 3GHz"));
  const std::string amd = row(0, {1, 0x6874'7541, 0x444D'4163, 0x6974'6E65}) +
                          row(1, {0x6A0, 0, 0, 0x0383'FBFF}) + row(0x8000'0000, {0x8000'0001}) +
                          row(0x8000'0001, {0x7A0, 0, 0, 0xC1C3'FBFF});
  return {"CPU:\n" + intel, "CPU 0:\n" + amd + "CPU 1:\n" + amd,
          "CPUID 00000000: 00000004-756E6547-6C65746E-49656E69 [GenuineIntel]\n"
          "CPUID 00000001: 000006B1-00000000-00000000-0383FBFF\n"
          "CPUID 00000004: 04000121-01C0003F-0000003F-00000001 [SL 00]\n"
          "CPUID 00000004: 04004143-03C0003F-00000FFF-00000001 [SL 01]\n"};
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::cpuid_dump_target
