#include "tests/pmu/fake_cpu.h"

#include <cstring>
#include <stdexcept>

namespace barecount {
namespace {

constexpr uint64_t kAnyValue = UINT64_MAX;

uint32_t word(std::string_view text, size_t index) {
  uint32_t value = 0;
  std::memcpy(&value, text.data() + 4 * index, 4);
  return value;
}

template <class T>
T must(const Result<T>& result) {
  if (!result.ok()) throw std::runtime_error(std::string{result.reason()});
  return result.value();
}

void declare_globals(FakeCpu& cpu, uint64_t general, uint64_t fixed) {
  uint64_t control = 0;
  for (unsigned index = 0; index < 8; ++index) control |= (fixed >> index & 1) * 0xF << 4 * index;
  cpu.declare(0x38D, 1, control);
  cpu.declare(0x38E, 1, 0);
  cpu.declare(0x38F, 2, general | fixed << 32);
}

void make_hybrid(FakeCpu& cpu, uint32_t core) {
  cpu.leaf(7).edx |= 1 << 15;
  cpu.leaf(0x1A).eax = core;
}

}  // namespace

FakeCpu::FakeCpu(std::string_view vendor, uint32_t signature, uint32_t last_leaf) {
  leaf(0) = {last_leaf, word(vendor, 0), word(vendor, 2), word(vendor, 1)};
  leaf(1).eax = signature;
}

CpuidLeaf FakeCpu::cpuid(uint32_t number, uint32_t subleaf) {
  ++accesses;
  CpuidLeaf answer = leaf(number, subleaf);
  if (number == 0 && msrs.contains(0x1A0) && (msrs[0x1A0] >> 22 & 1) != 0) answer.eax = 2;
  if (number == 1 && msrs.contains(0x8B) && msrs[0x8B] == 0) msrs[0x8B] = 0xF0'0000'0000;
  return answer;
}

std::optional<uint64_t> FakeCpu::read_msr(uint32_t msr) {
  ++accesses;
  if (ignores_msrs) return 0;
  if (!msrs.contains(msr)) return std::nullopt;
  return msrs[msr];
}

bool FakeCpu::write_msr(uint32_t msr, uint64_t value) {
  ++accesses;
  if (ignores_msrs) return true;
  if (!msrs.contains(msr) || (value & ~writable_[msr]) != 0) return false;
  writes.emplace_back(msr, value);
  msrs[msr] = value;
  return true;
}

void FakeCpu::declare(uint32_t first, unsigned count, uint64_t writable, unsigned step) {
  for (unsigned index = 0; index < count; ++index) {
    msrs[first + index * step] = 0;
    writable_[first + index * step] = writable;
  }
}

void FakeCpu::set_hypervisor(std::string_view signature) {
  std::string padded{signature};
  padded.resize(12);
  leaf(1).ecx |= 1U << 31;
  leaf(0x4000'0000) = {0x4000'0001, word(padded, 0), word(padded, 1), word(padded, 2)};
}

Pmu& FakeCpu::pmu() {
  if (pmu_ == nullptr) {
    slot_ = std::make_shared<PmuSlot>();
    pmu_ = must(
        slot_->detect(*this, identify_cpu(*this), (event_data ? *event_data : EventData::bundled()).file()));
    writes.clear();
  }
  return *pmu_;
}

CounterEvent FakeCpu::event(std::string_view item) { return must(pmu().resolve(item)).plus; }

void FakeCpu::program(const std::vector<std::pair<unsigned, std::string_view>>& pass) {
  std::vector<Assignment> assignments;
  assignments.reserve(pass.size());
  for (const auto& [counter, item] : pass) assignments.push_back({counter, event(item)});
  must(pmu().program(assignments));
}

std::string FakeCpu::why_no_pmu() {
  return std::string{PmuSlot{}.detect(*this, identify_cpu(*this), {}).reason()};
}
std::string FakeCpu::why_not(std::string_view item) { return std::string{pmu().resolve(item).reason()}; }

std::string FakeCpu::notes() {
  std::string text;
  for (const Reason& note : pmu().description().notes) text += note.view();
  return text;
}

FakeCpu architectural(uint32_t signature, uint32_t eax, uint32_t edx, std::string_view vendor) {
  FakeCpu cpu{vendor, signature, 0x20};
  cpu.leaf(0xA) = {eax, 0, 0, edx};
  const unsigned version = eax & 0xFF, general = eax >> 8 & 0xFF, fixed = edx & 0x1F;
  cpu.declare(0xC1, general, kAnyValue);
  cpu.declare(0x186, general, version >= 3 ? 0xFFFF'FFFF : 0xFFDF'FFFF);
  cpu.declare(0x1A0, 1, kAnyValue);
  cpu.declare(0x309, fixed, kAnyValue);
  if (version >= 2) declare_globals(cpu, (1U << general) - 1, (1U << fixed) - 1);
  if (version >= 3) cpu.declare(0x34, 1, 0);
  return cpu;
}

FakeCpu alder_lake(uint32_t core) {
  FakeCpu cpu = architectural(0x9'0672, core >> 24 == 0x40 ? 0x0730'0805 : 0x0730'0605, 0x8603);
  cpu.leaf(0xA) = {0x0730'0605, 0, 7, 0x8603};
  make_hybrid(cpu, core);
  return cpu;
}

FakeCpu arrow_lake(uint32_t core) {
  FakeCpu cpu{"GenuineIntel", 0xC'0662, 0x23};
  const bool big = core >> 24 == 0x40;
  cpu.leaf(0xA) = {0x0D30'0806, 0x280, 7, 0x8603};
  cpu.leaf(7).eax = 2;
  cpu.leaf(7, 1).eax = 1 << 8;
  cpu.leaf(0x23) = {0xB, 3, 0, 0};
  const CpuidLeaf counters = cpu.leaf(0x23, 1) = {big ? 0x3FFU : 0xFFU, big ? 0xFU : 0x77U, 0, 0};
  make_hybrid(cpu, core);
  cpu.declare(0x1900, big ? 10 : 8, kAnyValue, 4);
  cpu.declare(0x1901, big ? 10 : 8, 0xFF10'FFDF'FFFF, 4);
  cpu.declare(0x1980, 3, kAnyValue, 4);
  declare_globals(cpu, counters.eax, counters.ebx);
  return cpu;
}

FakeCpu with_second_registers(FakeCpu cpu) {
  cpu.declare(0x1A6, 2, kAnyValue);
  cpu.declare(0x3F6, 2, kAnyValue);
  return cpu;
}

FakeCpu pentium3() {
  FakeCpu cpu{"GenuineIntel", 0x683, 2};
  cpu.declare(0xC1, 2, kAnyValue);
  cpu.declare(0x186, 1, 0xFFDF'FFFF);
  cpu.declare(0x187, 1, 0xFF9F'FFFF);
  return cpu;
}

FakeCpu pentium4() {
  FakeCpu cpu{"GenuineIntel", 0xF29, 2};
  cpu.declare(0x1A0, 1, kAnyValue);
  cpu.msrs[0x1A0] = 1 << 7;
  cpu.declare(0x300, 18, kAnyValue);
  cpu.declare(0x360, 18, 0xCFFF'F000);
  cpu.declare(0x3A0, 46, 0x7FFF'FFFF);
  cpu.declare(0x3F1, 2, kAnyValue);
  return cpu;
}

FakeCpu amd_legacy(uint32_t signature, std::string_view vendor) {
  FakeCpu cpu{vendor, signature, 1};
  cpu.leaf(0x8000'0000).eax = 0x8000'0008;
  cpu.declare(0xC001'0000, 4, signature >> 20 == 0 ? 0xFFDF'FFFF : 0x30F'FFDF'FFFF);
  cpu.declare(0xC001'0004, 4, kAnyValue);
  return cpu;
}

FakeCpu amd_extended(uint32_t signature, std::string_view vendor) {
  FakeCpu cpu = amd_legacy(signature, vendor);
  cpu.leaf(0x8000'0001).ecx = 1 << 23;
  cpu.declare(0xC001'0200, 6, 0x30F'FFDF'FFFF, 2);
  cpu.declare(0xC001'0201, 6, kAnyValue, 2);
  cpu.declare(0xC001'1020, 1, kAnyValue);
  return cpu;
}

FakeCpu zen4() {
  FakeCpu cpu = amd_extended(0xA6'0F12);
  cpu.leaf(0x8000'0000).eax = 0x8000'0028;
  cpu.leaf(0x8000'0022) = {7, 0x0084'1106, 3, 0};
  cpu.declare(0xC000'0300, 1, 0);
  cpu.declare(0xC000'0301, 2, 0x3F);
  return cpu;
}

}  // namespace barecount
