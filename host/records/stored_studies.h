// Runs today's studies on stored records.
#pragma once

#include <vector>

#include "host/records/stored_record.h"

namespace barecount {

// `inputs` are a machine record and one whole core's. Returns `stored`, that core's findings and effects,
// with new ones in the place of those that its counts can give again.
std::vector<StoredRecord> conclude_again(const std::vector<StoredRecord>& inputs,
                                         const std::vector<StoredRecord>& stored);

}  // namespace barecount
