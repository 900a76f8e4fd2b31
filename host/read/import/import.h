// Other tools' output as records: perf stat, Valgrind, likwid, PAPI, pfmon and CSV. See docs/import.md.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/records/stored_record.h"
#include "host/system/files.h"

namespace barecount {

inline constexpr size_t kMaxImportBytes = size_t{256} << 20;

// Whole runs, each from `machine` to `end`. None if `bytes` is no such output. An InputError if it is one,
// but is damaged or ambiguous. `source` is the file's path, or - for standard input.
std::vector<StoredRecord> import_counts(std::string_view bytes, const Path& source,
                                        const std::optional<std::string>& benchmark);

}  // namespace barecount
