#include <functional>
#include <sstream>

#include "host/read/log_reader.h"
#include "tests/fuzz/collector.h"
#include "tests/host/logs.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

std::string json_lines(const std::vector<Record>& records) {
  std::string lines;
  for (const Record& record : records) lines += record.json() + '\n';
  return lines;
}

std::string each_line(const std::string& text, const std::function<std::string(std::string)>& change) {
  std::string changed;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) changed += change(line);
  return changed;
}

std::string wrapped(const std::string& text, size_t columns) {
  return each_line(text, [&](const std::string& line) {
    std::string rows;
    for (size_t at = 0; at < line.size(); at += columns) rows += line.substr(at, columns) + '\n';
    return rows;
  });
}

std::string framed_by(const std::string& before, const std::string& text, const std::string& after) {
  return each_line(text, [&](const std::string& line) { return before + line + after; });
}

std::string as_utf16(const std::string& text) {
  std::string wide = "\xFF\xFE";
  for (const char letter : text) wide += {letter, '\0'};
  return wide;
}

TEST(Read, AddsTheRunAndDropsProgress) {
  const Results results = read_log(whole_log());
  EXPECT_EQ(results.status, 0) << results.errors;
  ASSERT_EQ(results.records.size(), 4);
  EXPECT_EQ(results.records[0].json(),
            R"({"type":"machine","run":"00112233aabbccdd","format":1,"source":"hardware","cpu":"Some CPU"})");
  expect_samples(results.count("loop", "instructions"), 2'000'004);
}

TEST(Read, TakesEscapesAsBytes) {
  const Results results = read_log(log_of(
      {kMachine, R"({"type":"program","benchmark":"p","output":"caf\u00c3\u00a9~\u007e\u0040\u003b\u00ff!"})",
       kEnd}));
  EXPECT_EQ(results.program("p").text("output"), "caf\u00e9 ~@;\uFFFD!");
}

TEST(Read, GivesTheSameRecordsHoweverTheLogWasSaved) {
  const std::string log = whole_log(), clean = json_lines(read_log(log).records);
  const std::map<std::string, std::string> saved{
      {"CRLF", framed_by("", log, "\r\n")},
      {"CR", framed_by("", log, "\r")},
      {"blank lines", framed_by("", wrapped(log, 80), "  \r\r\n\n")},
      {"colours", framed_by("\x1B[1;37m\x1B(B", wrapped(log, 80), "\x1B[0m\x1B]0;me@pc\a\n")},
      {"times", framed_by("[2024-05-01 12:00:00.123] ", log, "\n")},
      {"wrapped, then times", framed_by("12:00:00 ", wrapped(log, 80), "\n")},
      {"wrapped, then times with no space", framed_by("[12:00:00]", wrapped(log, 37), "\n")},
      {"times, then wrapped", wrapped(framed_by("[12:00:00] ", log, "\n"), 40)},
      {"narrow", wrapped(log, 7)},
      {"quoted in a mail", framed_by("> ", wrapped(log, 72), "\n")},
      {"NULs", framed_by(std::string(3, '\0'), wrapped(log, 50), std::string{"\r\0\n", 3})},
      {"UTF-16", as_utf16(log)},
      {"noise that looks like a byte order mark", framed_by("\xFF\xFE\x80", log, "\xC3\n")},
      {"UTF-16, then the same in ASCII", as_utf16(log) + log},
      {"no line ends", framed_by("", log, "")},
      {"pasted twice", log + log},
      {"JSON Lines", clean},
      {"JSON Lines from Notepad", "\xEF\xBB\xBF" + framed_by("", clean, "\r\n\r\n")},
      {"JSON Lines in UTF-16", as_utf16(clean)},
      {"JSON Lines under a title", "Results from Monday\n" + clean}};
  for (const auto& [how, text] : saved) {
    const Results results = read_log(text);
    EXPECT_EQ(results.status, 0) << how << ": " << results.errors;
    EXPECT_EQ(json_lines(results.records), clean) << how;
  }
}

TEST(Read, KeepsSeveralBootsApart) {
  const Results results = read_log(whole_log() + whole_log("ffffffffffffffff"));
  EXPECT_EQ(results.status, 0);
  ASSERT_EQ(results.records.size(), 8);
  EXPECT_EQ(results.records[5].text("run"), "ffffffffffffffff");
}

TEST(Read, NamesADamagedRecordAndKeepsTheRest) {
  std::string log = whole_log();
  log[log.find("2000004")] = '3';
  const Results results = read_log(log);
  EXPECT_EQ(results.status, 1);
  EXPECT_TRUE(has(results.errors, "serial.log, line 6: record 2 is damaged"));
  EXPECT_EQ(results.only("count").text("event"), "branches");
}

TEST(Read, NamesWhatIsMissing) {
  const Results gap = read_log(frame(1, kMachine) + frame(4, kExactCount) + frame(5, kEnd));
  EXPECT_EQ(gap.status, 1);
  EXPECT_TRUE(has(gap.errors, "records 2 to 3 are missing"));
  EXPECT_EQ(gap.records.size(), 3);

  const Results cut =
      read_log(frame(1, kMachine) + frame(2, kExactCount) + frame(3, kOffsetCount).substr(0, 60));
  EXPECT_EQ(cut.status, 1);
  EXPECT_TRUE(has(cut.errors, "record 3 is damaged"));
  EXPECT_TRUE(has(cut.errors, "cut short"));
  EXPECT_EQ(cut.records.size(), 2);
}

TEST(Read, GuessesNoSourceWithoutAMachineRecord) {
  const Results results = read_log(frame(2, kExactCount) + frame(3, kEnd));
  EXPECT_EQ(results.status, 1);
  EXPECT_TRUE(has(results.output, "exact unknown 3"));
}

TEST(Read, RefusesOtherFormatsAndOtherFiles) {
  EXPECT_TRUE(is_refusal(read_log(frame(1, kMachine, kRun, 2)), "format 2"));
  EXPECT_TRUE(is_refusal(read_log(R"({"type":"machine","run":"a","format":7})"
                                  "\n"
                                  R"({"type":"end","run":"a"})"),
                         "format 7"));
  EXPECT_TRUE(is_refusal(read_log("Dear diary\n"), "no barecount records"));
  EXPECT_TRUE(is_refusal(read_log(""), "no barecount records"));
  EXPECT_TRUE(is_refusal(read_log(R"({"type":"count","run":"a","samples":"many"})"), "damaged"));
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_TRUE(is_refusal(read_log(R"({"type":"x","run":"a","deep":)" + deep + "}"), "damaged"));
}

TEST(Read, TakesAWholeNumberWithAPointOnlyWhileItIsExact) {
  const auto with_sample = [](const std::string& sample) {
    return read_log(R"({"type":"count","run":"a","benchmark":"b","event":"e","status":"varies","samples":[)" +
                    sample + "]}");
  };
  expect_samples(with_sample("5.0").only("count"), 5);
  EXPECT_TRUE(is_refusal(with_sample("9007199254740993.0"), "damaged"));
}

TEST(Read, KeepsUnknownTypesAndFields) {
  const Results results = read_log(log_of({kMachine, R"({"type":"weather","sky":{"clouds":[1,2]}})", kEnd}));
  EXPECT_EQ(results.only("weather").text("sky"), R"({"clouds":[1,2]})");
}

TEST(Read, KeepsUnknownFieldsAndValuesOfAKnownType) {
  const Results results = read_log(log_of(
      {kMachine,
       R"({"type":"count","benchmark":"b","event":"e","samples":[3],"status":"novel","joules":{"a":0.25}})",
       kEnd}));
  EXPECT_EQ(results.only("count").text("joules"), R"({"a":0.25})");
  EXPECT_EQ(results.only("count").text("status"), "novel");
  EXPECT_TRUE(has(results.output, "b e - 3 - novel"));
}

// Event 0x3C is unhalted core cycles: Intel SDM vol. 3B, "Pre-defined Architectural Performance Events".
TEST(Read, MarksWhatTheModelCannotCountOnlyOnTheModel) {
  const auto cycles_from = [](const std::string& source) {
    return read_log(
               log_of(
                   {R"({"type":"machine","format":1,"vendor":"GenuineIntel","family":6,"model":94,)"
                    R"("stepping":3,"source":")" +
                        source + "\"}",
                    R"({"type":"count","benchmark":"b","event":"r3c","code":"0x3c","samples":[0],"raw":[0],)"
                    R"("status":"repeatable"})",
                    kEnd}))
        .only("count");
  };
  const Record modelled = cycles_from("model");
  EXPECT_EQ(modelled.text("status"), "unsupported");
  EXPECT_EQ(modelled.text("samples"), "[]");
  EXPECT_FALSE(modelled.has("raw"));
  EXPECT_TRUE(has(modelled.text("reason"), "model"));
  expect_samples(cycles_from("hardware"), 0);
}

TEST(LogReader, NeverTakesAChangedByteForARecord) {
  const std::string good = frame(1, kExactCount);
  for (size_t at = 0; at < good.find(';'); ++at) {
    std::string bad = good;
    bad[at] ^= 1;
    fuzz::Collector collector;
    LogReader reader{collector, LogReader::Takes::Frames};
    for (const char byte : bad + frame(2, kEnd)) reader.feed({&byte, 1});
    reader.finish();
    ASSERT_EQ(collector.records.size(), 1) << bad;
    EXPECT_EQ(Record::parse(collector.records[0]).value().type(), "end");
    EXPECT_FALSE(collector.problems.empty()) << bad;
  }
}

}  // namespace
}  // namespace barecount::testing
