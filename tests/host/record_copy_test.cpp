#include "host/records/record_copy.h"

#include <gtest/gtest.h>

#include "host/records/stored_record.h"

namespace barecount::testing {
namespace {

// The sanitizer sees any text or list that still points into the original.
TEST(RecordCopy, OutlivesItsOriginal) {
  for (
      const std::string json :
      {R"({"type":"count","run":"1","benchmark":"b","parameters":{"n":3},"arguments":["x","y z"],"conditions":{"prefetch":"off","cgroup":"a"},)"
       R"("event":"e","samples":[1,2],"status":"varies","doses":{"faults":{"samples":[3,4],"how":"counted"}},"running":12.5})",
       R"({"type":"finding","run":"1","study":"cache","text":"t","kind":"histogram","benchmark":"b","histogram":[[302,3]]})",
       R"({"type":"program","run":"1","libraries":[{"path":"/lib/a","hash":"ab"}],"notes":["\u00e9"]})"}) {
    std::optional<StoredRecord> original = StoredRecord::parse(json);
    const StoredRecord copy = StoredRecord::of(original.value().typed.value(), original->run);
    original.reset();
    EXPECT_EQ(copy.json(), json);
  }
}

}  // namespace
}  // namespace barecount::testing
