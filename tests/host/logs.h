// Serial logs, written from docs/internals/formats.md and with none of the kernel's code.
#pragma once

#include <fmt/core.h>
#include <zlib.h>

#include <string>
#include <vector>

#include "tests/support/command.h"

namespace barecount::testing {

inline constexpr const char* kRun = "00112233aabbccdd";

inline constexpr const char* kMachine =
    R"({"type":"machine","format":1,"source":"hardware","cpu":"Some~CPU"})";
inline constexpr const char* kProgress =
    R"({"type":"progress","benchmark":"loop","events":"instructions","pass":1,"passes":2,"sample":1,"samples":3})";
inline constexpr const char* kExactCount =
    R"({"type":"count","benchmark":"loop","event":"instructions","conditions":{},"expected":2000004,)"
    R"("samples":[2000004,2000004,2000004],"status":"exact"})";
inline constexpr const char* kOffsetCount =
    R"({"type":"count","benchmark":"loop","event":"branches","conditions":{},"expected":1000001,)"
    R"("samples":[1000003,1000003],"status":"offset"})";
inline constexpr const char* kEnd = R"({"type":"end","failed":0})";

inline std::string frame(unsigned number, const std::string& json, const std::string& run = kRun,
                         int format = 1) {
  const std::string covered = fmt::format("@barecount/{}/{}/{}/{}", format, run, number, json);
  return fmt::format("{}/{:08x};\n", covered,
                     crc32_z(0, reinterpret_cast<const Bytef*>(covered.data()), covered.size()));
}

inline std::string log_of(const std::vector<std::string>& records, const std::string& run = kRun) {
  std::string log = "SeaBIOS (version 1.16) user@host; booting\n";
  unsigned number = 0;
  for (const std::string& json : records) {
    log += frame(json == kProgress ? 0 : ++number, json, run) + "a line of the table\n";
  }
  return log;
}

inline std::string whole_log(const std::string& run = kRun) {
  return log_of({kMachine, kProgress, kExactCount, kOffsetCount, kEnd}, run);
}

inline Results read_log(const std::string& log, Words options = {}) {
  const TemporaryFolder folder;
  write_file(folder / "serial.log", log);
  options.emplace_back("serial.log");
  return results_of("read", options, folder.path());
}

}  // namespace barecount::testing
