#include "host/linux/runner/filter.h"

#include <linux/audit.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>

#include <cerrno>
#include <cstddef>

#include "kernel/core/program/call_names.h"
#include "kernel/core/world/process.h"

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

Filter only_markers() {
  Filter filter{load(offsetof(seccomp_data, args))};
  for (const uint32_t operation : {PR_TASK_PERF_EVENTS_ENABLE, PR_TASK_PERF_EVENTS_DISABLE})
    add_if_equal(filter, operation, {answer(kTrace)});
  filter.push_back(answer(kAllow));
  return filter;
}

// Empty for a call that needs no rule of its own.
Filter rule_for(Width abi, uint32_t number, uint32_t otherwise) {
  const std::string_view name = system_call_name(abi, number);
  if (otherwise == kAllow) return name == "prctl" ? only_markers() : Filter{};
  return name == "execveat" || is_served(abi, number) ? Filter{answer(kTrace)} : Filter{};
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

const Filter& every_call_filter() {
  static const Filter filter{answer(kTrace)};
  return filter;
}

const Filter& marker_filter() {
  static const Filter filter = filter_with_default(kAllow);
  return filter;
}

}  // namespace barecount::under_linux
