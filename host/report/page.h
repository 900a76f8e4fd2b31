// What --html shows of a run below its machine: the answers, the plots behind them, and then the counts.
#pragma once

#include "host/records/stored_record.h"
#include "host/render/document.h"
#include "kernel/core/answer/findings.h"

namespace barecount {

void add_to_page(const Findings& findings, const std::vector<StoredRecord>& records, std::string_view source,
                 render::Document& document);

}  // namespace barecount
