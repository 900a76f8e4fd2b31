#include "kernel/machine/save/hangs.h"

#include <algorithm>
#include <utility>

#include "kernel/core/base/checksums.h"

namespace barecount {
namespace {

Attempt attempt_of(std::string_view description) {
  return {extend_crc32(0, description), Text<240>::of(description)};
}

}  // namespace

Attempt attempt_at(const ProgressPoint& pass) {
  return attempt_of(Text<768>::of(pass.benchmark, pass.conditions.empty() ? "" : " with ", pass.conditions,
                                  ", ", pass.events, " (line ", pass.line, ", core ", pass.core, ", pass ",
                                  pass.pass + 1, ')'));
}

Attempt attempt_to_start(unsigned core) { return attempt_of(Text<32>::of("the start of core ", core)); }

uint32_t setup_checksum(const CpuIdentity& cpu, std::span<const Module> plan_and_programs) {
  uint32_t sum = extend_crc32(
      0, Text<160>::of(cpu.brand, cpu.hypervisor, ' ', cpu.family, ' ', cpu.model, ' ', cpu.stepping));
  for (const Module& module : plan_and_programs) sum = extend_crc32(sum, as_text(module.bytes));
  return sum;
}

std::optional<Failure> find_hang(std::span<const Module> headers, uint32_t setup, const Attempt& attempt) {
  for (const Module& slot : headers) {
    const auto header = SlotHeader::parse(as_text(slot.bytes));
    if (!header || header->setup != setup || !header->attempt || header->attempt->key != attempt.key)
      continue;
    return fail("skipped, since an earlier boot (", slot.path, ") never finished ", attempt.description,
                ". Change the plan to try it again");
  }
  return std::nullopt;
}

bool has_any_hang(std::span<const Module> headers, uint32_t setup) {
  return std::ranges::any_of(headers, [&](const Module& slot) {
    const auto header = SlotHeader::parse(as_text(slot.bytes));
    return header && header->setup == setup && header->attempt;
  });
}

bool PassHistory::add(const ProgressPoint& pass) {
  const uint32_t core = extend_crc32(0, bytes_of(pass.core));
  const uint32_t run = extend_crc32(extend_crc32(core, bytes_of(pass.line)), pass.conditions),
                 events = extend_crc32(core, pass.events);
  const bool is_same_run = std::exchange(last_run_, run) == run && pass.pass > 0;
  return std::exchange(events_[events % events_.size()], events) == events && is_same_run;
}

}  // namespace barecount
