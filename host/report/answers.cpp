#include "host/report/answers.h"

namespace barecount {

void RunFindings::add(const StoredRecord& record) {
  if (!record.typed) return;
  const bool is_understood = record.unknown_values.empty() && !record.has_huge_number;
  if (const auto* const finding = record.as<FindingRecord>(); finding && !is_understood) {
    findings_.add(FindingRecord{.core = finding->core, .study = finding->study, .text = finding->text});
  } else if (is_understood || !record.as<EffectRecord>()) {
    findings_.add(*record.typed);
  }
}

const Findings& RunFindings::finish() {
  findings_.finish();
  return findings_;
}

}  // namespace barecount
