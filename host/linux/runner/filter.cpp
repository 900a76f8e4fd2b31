#include "host/linux/runner/filter.h"

#include <asm/prctl.h>
#include <linux/audit.h>
#include <linux/futex.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>

#include <cerrno>
#include <cstddef>

#include "kernel/core/program/call_names.h"
#include "kernel/machine/process/system_calls.h"

namespace barecount::under_linux {
namespace {

constexpr uint32_t kAllow = SECCOMP_RET_ALLOW, kTrace = SECCOMP_RET_TRACE,
                   kRefuse = SECCOMP_RET_ERRNO | ENOSYS;
constexpr uint32_t kCallNumbers = 1024;

sock_filter load(size_t offset) { return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(offset)); }
sock_filter answer(uint32_t action) { return BPF_STMT(BPF_RET | BPF_K, action); }

// `block` must end in an answer.
void add_if_equal(Filter& filter, uint32_t value, const Filter& block) {
  filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0));
  filter.push_back(BPF_STMT(BPF_JMP | BPF_JA, static_cast<uint32_t>(block.size())));
  filter.insert(filter.end(), block.begin(), block.end());
}

Filter by_operation(size_t argument, uint32_t mask, std::initializer_list<uint32_t> operations,
                    uint32_t action, uint32_t otherwise) {
  Filter filter{load(offsetof(seccomp_data, args) + argument * sizeof(uint64_t)),
                BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask)};
  for (const uint32_t operation : operations) add_if_equal(filter, operation, {answer(action)});
  filter.push_back(answer(otherwise));
  return filter;
}

// Empty for a call that needs no rule of its own.
Filter rule_for(Width abi, uint32_t number, uint32_t otherwise) {
  const std::string_view name = system_call_name(abi, number);
  if (name == "prctl") {
    return by_operation(0, ~0U, {PR_TASK_PERF_EVENTS_ENABLE, PR_TASK_PERF_EVENTS_DISABLE}, kTrace, otherwise);
  }
  if (otherwise == kAllow) return {};
  if (name == "execveat") return {answer(kTrace)};
  if (name == "arch_prctl") {
    return abi == Width::Bits64 ? by_operation(0, ~0U, {ARCH_SET_FS, ARCH_SET_GS}, kAllow, kRefuse)
                                : Filter{};
  }
  if (name == "futex" || name == "futex_time64") {
    return by_operation(1, FUTEX_PRIVATE_FLAG - 1,
                        {FUTEX_WAIT, FUTEX_WAKE, FUTEX_WAIT_BITSET, FUTEX_WAKE_BITSET}, kAllow, kRefuse);
  }
  return is_served(abi, number) ? Filter{answer(kAllow)} : Filter{};
}

Filter filter_with_default(uint32_t otherwise) {
  Filter filter{load(offsetof(seccomp_data, arch))};
  for (const Width abi : {Width::Bits64, Width::Bits32}) {
    Filter calls{load(offsetof(seccomp_data, nr))};
    for (uint32_t number = 0; number < kCallNumbers; ++number) {
      if (const Filter rule = rule_for(abi, number, otherwise); !rule.empty())
        add_if_equal(calls, number, rule);
    }
    calls.push_back(answer(otherwise));
    add_if_equal(filter, abi == Width::Bits64 ? AUDIT_ARCH_X86_64 : AUDIT_ARCH_I386, calls);
  }
  filter.push_back(answer(otherwise));
  return filter;
}

}  // namespace

const Filter& image_filter() {
  static const Filter filter = filter_with_default(kRefuse);
  return filter;
}

const Filter& marker_filter() {
  static const Filter filter = filter_with_default(kAllow);
  return filter;
}

}  // namespace barecount::under_linux
