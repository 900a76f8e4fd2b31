#include "host/records/model_limits.h"

#include "host/model/model.h"
#include "kernel/core/base/text.h"

namespace barecount {

bool ModelLimits::apply(Record& record) {
  const std::string type = record.type(), status = record.text("status");
  if (record.has("core_type")) core_types_[record.text("core")] = record.text("core_type");
  if (type == "calibration" || type == "effect" || type == "finding") return !why_not_counted(record);
  if (type != "count" || status == "failed") return true;
  if (const std::optional<std::string> reason = why_not_counted(record)) {
    for (const char* field : {"raw", "correction", "cost_range", "disturbed", "disturbed_total", "caveat"})
      record.erase(field);
    record.set_empty_array("samples");
    record.set("status", "unsupported");
    record.set("reason", *reason);
  }
  return true;
}

std::optional<std::string> ModelLimits::why_not_counted(const Record& record) {
  const auto id = [&](const char* field) {
    return static_cast<unsigned>(machine_.number(field).value_or(0));
  };
  const std::string& core_type = core_types_[record.text("core")];
  for (const char* field : {"code", "minus_code"}) {
    const std::string digits = record.text(field);
    const auto code = digits.starts_with("0x") ? parse_number(digits) : parse_digits(digits, 16);
    if (!code) continue;
    const auto [entry, is_new] = reasons_.try_emplace({core_type, digits, record.text("meaning")});
    if (is_new) {
      entry->second = model::why_not_counted(machine_.text("vendor"), id("family"), id("model"),
                                             id("stepping"), core_type, *code, record.text("meaning"));
    }
    if (entry->second) return entry->second;
  }
  return std::nullopt;
}

}  // namespace barecount
