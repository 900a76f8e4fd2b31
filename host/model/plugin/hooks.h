// Attaches lambdas to translated code, and keeps them for as long as QEMU keeps the translation.
#pragma once

#include <memory>
#include <vector>

#include "host/model/plugin/qemu_api.h"

namespace barecount::model {

class Hooks {
 public:
  template <class Call>
  void before(qemu_plugin_tb* block, Call call) {
    qemu_plugin_register_vcpu_tb_exec_cb(block, run<Call>, QEMU_PLUGIN_CB_NO_REGS, keep(call));
  }
  template <class Call>
  void before(qemu_plugin_insn* instruction, Call call) {
    qemu_plugin_register_vcpu_insn_exec_cb(instruction, run<Call>, QEMU_PLUGIN_CB_NO_REGS, keep(call));
  }
  void clear() { kept_.clear(); }

 private:
  template <class Call>
  static void run(unsigned /*vcpu*/, void* call) {
    (*static_cast<Call*>(call))();
  }
  void* keep(auto call) { return kept_.emplace_back(std::make_shared<decltype(call)>(call)).get(); }

  std::vector<std::shared_ptr<void>> kept_;
};

// QEMU loads one plugin, and runs it on one thread. Never freed: that thread may outlive exit().
inline Hooks& hooks() {
  static auto* const all = new Hooks;
  return *all;
}

}  // namespace barecount::model
