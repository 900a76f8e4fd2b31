// Serial logs. The pieces in which one comes do not matter, and noise neither hides a record nor makes one.
#include <algorithm>

#include "tests/fuzz/collector.h"
#include "tests/fuzz/target.h"
#include "tests/host/logs.h"

namespace barecount::fuzz::log_target {
namespace {

Collector read(std::string_view log, size_t piece_bytes = SIZE_MAX) {
  Collector found;
  LogReader reader{found, LogReader::Takes::FramesAndJsonLines};
  for (; !log.empty(); log.remove_prefix(std::min(piece_bytes, log.size())))
    reader.feed(log.substr(0, piece_bytes));
  reader.finish();
  return found;
}

bool check(std::string_view input) {
  const Collector found = read(input);
  REQUIRE(read(input, 1 + input.size() % 7) == found);

  const std::string sound = testing::frame(1, testing::kEnd, "fedcba9876543210");
  const Collector after_noise = read(std::string{input} + '\n' + sound);
  REQUIRE(after_noise.records.size() == found.records.size() + 1 || input.find("fedcba98") != input.npos);
  REQUIRE(std::ranges::count(after_noise.records, R"({"type":"end","run":"fedcba9876543210","failed":0})") !=
          0);

  // A fuzzer cannot forge a checksum, so this gives one to whatever it has made.
  const Collector framed = read(testing::frame(1, std::string{input}));
  if (input.find_first_of("@;\r\n\x1B") == input.npos)
    REQUIRE(framed.records.size() + framed.problems.size() == 1);
  return !found.records.empty() && found.problems.empty();
}

Inputs seeds() {
  const std::string log = testing::whole_log();
  std::string wrapped = log;
  for (size_t at = 80; at < wrapped.size(); at += 80) wrapped.insert(at, "\r\n");
  return {log, wrapped, "\x1B]0;title\a\x1B[1m[12:00:01] " + testing::frame(1, testing::kMachine),
          R"({"type":"machine","run":"00112233aabbccdd","format":1,"cpu":"A~\u00e9"})"};
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::log_target
