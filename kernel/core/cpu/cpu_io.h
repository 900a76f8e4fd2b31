// The four instructions through which portable code reaches a CPU. An access that raises #GP is a value.
#pragma once

#include <cstdint>
#include <optional>

namespace barecount {

struct CpuidLeaf {
  uint32_t eax = 0, ebx = 0, ecx = 0, edx = 0;
};

class CpuIo {
 public:
  virtual CpuidLeaf cpuid(uint32_t leaf, uint32_t subleaf) = 0;
  virtual std::optional<uint64_t> read_msr(uint32_t msr) = 0;
  [[nodiscard]] virtual bool write_msr(uint32_t msr, uint64_t value) = 0;
  virtual std::optional<uint64_t> read_pmc(uint32_t index) = 0;

 protected:
  ~CpuIo() = default;
};

}  // namespace barecount
