// The records and findings of the suite `isa`. records.h says how a record lists its fields.
#pragma once

#include "kernel/core/plan/conditions.h"
#include "kernel/core/results/fields.h"

namespace barecount {

// For one event on one program. Each takes some 600 bytes of a stick's slot, with its finding.
inline constexpr size_t kMostListedForms = 256;

struct MiscountedForm {
  std::string_view mnemonic = {}, form = {};
  Thousandths per{0};
  bool exact = false;  // At both sizes each copy added the same whole number.
  IntegerPair copies = {}, surplus = {};

  static void fields(auto& self, auto& field) {
    field("mnemonic", self.mnemonic);
    field("form", self.form);
    field("per", self.per);
    field("exact", self.exact);
    field("copies", self.copies);
    field("surplus", self.surplus);
  }

  bool has_amount_of(const MiscountedForm& other) const {
    return per.value == other.per.value && exact == other.exact;
  }
};

// Each form that ran is in `checked`, `noisy` or `unstated`.
struct FormsRecord {
  static constexpr std::string_view kType = "forms";
  CoreFields core = {};
  std::string_view benchmark = {};
  Conditions conditions = {};
  EventFields event = {};
  int64_t checked = 0, miscounted = 0, noisy = 0, unstated = 0, skipped = 0;
  std::span<const MiscountedForm> miscounts = {};  // If not all, then first one of each mnemonic.

  static void fields(auto& self, auto& field) {
    CoreFields::fields(self.core, field);
    field("benchmark", self.benchmark);
    field("conditions", self.conditions);
    EventFields::fields(self.event, field);
    field("checked", self.checked);
    field("miscounted", self.miscounted);
    field("noisy", self.noisy);
    field("unstated", self.unstated);
    field("skipped", self.skipped);
    field("miscounts", self.miscounts);
  }
};

// Forms that the CPU has, and that were left out for one reason.
struct SkippedFormsRecord {
  static constexpr std::string_view kType = "skipped-forms";
  CoreFields core = {};
  std::string_view benchmark = {}, reason = {};
  Texts mnemonics = {}, forms = {};  // The forms are all listed.

  static void fields(auto& self, auto& field) {
    CoreFields::fields(self.core, field);
    field("benchmark", self.benchmark);
    field("reason", self.reason);
    field("mnemonics", self.mnemonics);
    field("forms", self.forms);
  }
};

struct FormFinding {
  static constexpr std::string_view kKind = "form";
  MiscountedForm found = {};
  std::optional<Conditions> conditions = {};

  static void fields(auto& self, auto& field) {
    MiscountedForm::fields(self.found, field);
    field("conditions", self.conditions);
  }
};

struct FormTotalsFinding {
  static constexpr std::string_view kKind = "forms";
  int64_t checked = 0, miscounted = 0;  // The second is part of the first.
  int64_t unchecked = 0, noisy = 0;     // Likewise.
  std::string_view by_mnemonic = {};    // "+1 in leave, fxsave; -1 in paddb"
  std::optional<Conditions> conditions = {};

  static void fields(auto& self, auto& field) {
    field("checked", self.checked);
    field("miscounted", self.miscounted);
    field("unchecked", self.unchecked);
    field("noisy", self.noisy);
    field("by_mnemonic", self.by_mnemonic);
    field("conditions", self.conditions);
  }

  bool is_exact() const { return checked > 0 && miscounted == 0 && noisy == 0; }
};

// "3,412 of 3,420 forms exact"
inline void put(Sink& sink, const FormTotalsFinding& totals) {
  if (totals.checked == 0) return print(sink, "no form was checked");
  print(sink, Grouped{totals.checked - totals.miscounted}, " of ", Grouped{totals.checked}, " forms exact");
}

}  // namespace barecount
