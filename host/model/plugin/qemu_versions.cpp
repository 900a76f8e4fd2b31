#include "host/model/plugin/qemu_versions.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <utility>

extern "C" {

// Version 1 only. Their successors add to QEMU's private memory, which the host cannot map.
enum qemu_plugin_op { QEMU_PLUGIN_INLINE_ADD_U64 };
[[gnu::weak]] void qemu_plugin_register_vcpu_tb_exec_inline(qemu_plugin_tb*, qemu_plugin_op, void*, uint64_t);
[[gnu::weak]] void qemu_plugin_register_vcpu_insn_exec_inline(qemu_plugin_insn*, qemu_plugin_op, void*,
                                                              uint64_t);
}

namespace barecount::model {
namespace {

constexpr int kFirstToCopyBytes = 3, kFirstWithUserData = 7;

int current_version;
void (*translation_callback)(qemu_plugin_tb*);

// For a function whose signature depends on the version.
template <class Signature>
Signature* qemu_function(const char* name) {
  return reinterpret_cast<Signature*>(dlsym(RTLD_DEFAULT, name));
}

bool has_inline_adds() { return qemu_plugin_register_vcpu_tb_exec_inline != nullptr; }
void add_one(unsigned /*vcpu*/, void* counter) { ++*static_cast<uint64_t*>(counter); }

// Versions 6 and 7 have the same symbols, and QEMU names its own only after it has checked the plugin's.
bool is_qemu_after_11_0() {
  if (!qemu_function<void()>("qemu_plugin_set_pc")) return false;
  FILE* const output = popen(("/proc/" + std::to_string(getpid()) + "/exe --version").c_str(), "r");
  if (output == nullptr) return false;
  int major = 0, minor = 0;
  const bool is_read = std::fscanf(output, "QEMU emulator version %d.%d", &major, &minor) == 2;
  pclose(output);
  return is_read && std::pair{major, minor} > std::pair{11, 0};
}

// Before version 7 the callback gets the plugin's id, and from then on the data. `call` takes neither.
void register_callback(const char* function, qemu_plugin_id_t id, void (*call)()) {
  qemu_function<void(qemu_plugin_id_t, void (*)(), void*)>(function)(id, call, nullptr);
}

}  // namespace

int claimed_version() { return has_inline_adds() ? 1 : is_qemu_after_11_0() ? kFirstWithUserData : 2; }

void adopt_version(int version) { current_version = version; }

void on_each_translation(qemu_plugin_id_t id, void (*call)(qemu_plugin_tb*)) {
  constexpr const char* kRegister = "qemu_plugin_register_vcpu_tb_trans_cb";
  translation_callback = call;
  if (current_version >= kFirstWithUserData) {
    qemu_function<void(qemu_plugin_id_t, void (*)(qemu_plugin_tb*, void*), void*)>(kRegister)(
        id, [](qemu_plugin_tb* block, void*) { translation_callback(block); }, nullptr);
  } else {
    qemu_function<void(qemu_plugin_id_t, void (*)(qemu_plugin_id_t, qemu_plugin_tb*))>(kRegister)(
        id, [](qemu_plugin_id_t, qemu_plugin_tb* block) { translation_callback(block); });
  }
}

void on_each_flush(qemu_plugin_id_t id, void (*call)()) {
  register_callback("qemu_plugin_register_flush_cb", id, call);
}

void reset_plugin(qemu_plugin_id_t id, void (*then)()) { register_callback("qemu_plugin_reset", id, then); }

void count_starts(qemu_plugin_tb* block, uint64_t* counter) {
  if (!has_inline_adds())
    return qemu_plugin_register_vcpu_tb_exec_cb(block, add_one, QEMU_PLUGIN_CB_NO_REGS, counter);
  qemu_plugin_register_vcpu_tb_exec_inline(block, QEMU_PLUGIN_INLINE_ADD_U64, counter, 1);
}

void count_starts(qemu_plugin_insn* instruction, int64_t* counter) {
  if (!has_inline_adds())
    return qemu_plugin_register_vcpu_insn_exec_cb(instruction, add_one, QEMU_PLUGIN_CB_NO_REGS, counter);
  qemu_plugin_register_vcpu_insn_exec_inline(instruction, QEMU_PLUGIN_INLINE_ADD_U64, counter, 1);
}

std::span<const uint8_t> bytes_of(const qemu_plugin_insn* instruction, InstructionBytes& storage) {
  constexpr const char* kGetBytes = "qemu_plugin_insn_data";
  static const auto copy_bytes = qemu_function<size_t(const qemu_plugin_insn*, void*, size_t)>(kGetBytes);
  static const auto find_bytes = qemu_function<const uint8_t*(const qemu_plugin_insn*)>(kGetBytes);
  if (current_version >= kFirstToCopyBytes)
    return {storage.data(), copy_bytes(instruction, storage.data(), storage.size())};
  return {find_bytes(instruction), qemu_plugin_insn_size(instruction)};
}

}  // namespace barecount::model
