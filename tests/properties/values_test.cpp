// A value that is written in a format comes back from its parser as that value.
#include <fmt/core.h>

#include "host/read/import/import.h"
#include "kernel/core/base/words.h"
#include "kernel/core/events/term.h"
#include "kernel/core/plan/plan.h"
#include "tests/fuzz/collector.h"
#include "tests/fuzz/target.h"
#include "tests/host/logs.h"
#include "tests/properties/seeded.h"

namespace barecount::testing {
namespace {

TEST(Values, AnyArgumentsPassThroughAPlan) {
  EXPECT_TRUE(holds(200, [] {
    const auto arguments = *rc::gen::scale(0.2, rc::gen::arbitrary<Words>());
    fuzz::StringSink plan;
    put(plan, "run program --");
    for (const std::string& argument : arguments) {
      put(plan, ' ');
      put_word(plan, argument);
    }
    put(plan, " # a comment\n");

    Words read;
    for (std::string_view rest = PlanReader{plan.text}.next().value().run.value().arguments; !rest.empty();) {
      fuzz::StringSink word;
      RC_ASSERT(take_word(rest, word).ok());
      read.push_back(word.text);
    }
    RC_ASSERT(read == arguments);
  }));
}

// IA32_PERFEVTSELx: Intel SDM vol. 3B, "Architectural Performance Monitoring Version 1".
TEST(Values, EachSpellingOfAnEventGivesTheSameRegister) {
  EXPECT_TRUE(holds(200, [](uint8_t event, uint8_t umask, uint8_t cmask, bool edge, bool invert) {
    const uint64_t code =
        event | uint64_t{umask} << 8 | uint64_t{edge} << 18 | uint64_t{invert} << 23 | uint64_t{cmask} << 24;
    for (const std::string& spelling : {fmt::format("r{:x}", code),
                                        fmt::format("cpu/event={:#x},umask={},cmask={},edge={:d},inv={:d}/",
                                                    event, umask, cmask, edge, invert),
                                        fmt::format("{:02X}.{:02X}.CMSK={}{}{}", event, umask, cmask,
                                                    edge ? ".EDG" : "", invert ? ".INV" : "")}) {
      const Result<Term> term = parse_term(spelling);
      RC_ASSERT(term.ok());
      RC_ASSERT(term.value().raw.code == code);
    }
  }));
}

TEST(Values, ImportedCountsKeepEveryDigitInEachLocale) {
  EXPECT_TRUE(holds(200, [](uint64_t bits) {
    const auto count = static_cast<int64_t>(bits >> 1);
    const auto [group, point] = *rc::gen::element<std::pair<std::string, char>>(
        std::pair<std::string, char>{"", '.'}, std::pair<std::string, char>{",", '.'},
        std::pair<std::string, char>{".", ','}, std::pair<std::string, char>{"\u202F", ','});
    std::string digits = std::to_string(count);
    for (size_t at = digits.size(); at > 3;) digits.insert(at -= 3, group);
    const std::string text = fmt::format(
        " Performance counter stats for 'a':\n\n  {}      instructions\n\n  0{}002500000 seconds time "
        "elapsed\n",
        digits, point);
    const auto records = import_counts(text, "perf.txt", std::nullopt);
    RC_ASSERT(Record::parse(records.at(2).json()).value().numbers("samples") == std::vector{count});
  }));
}

TEST(Values, OneChangedBitInALogLosesARecordOrNothingButNeverChangesOne) {
  const auto read = [](const std::string& log) {
    fuzz::Collector found;
    LogReader reader{found, LogReader::Takes::FramesAndJsonLines};
    reader.feed(log);
    reader.finish();
    return found;
  };
  const std::string sound = log_of({kMachine, kExactCount, kEnd});
  const std::vector<std::string> records = read(sound).records;
  ASSERT_EQ(records.size(), 3);
  EXPECT_TRUE(holds(500, [&] {
    const size_t bit = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, 8 * sound.size()));
    std::string log = sound;
    log[bit / 8] = static_cast<char>(log[bit / 8] ^ 1 << bit % 8);
    const fuzz::Collector found = read(log);
    RC_ASSERT(found.records.size() >= size_t{2});
    for (const std::string& record : found.records) RC_ASSERT(std::ranges::count(records, record) == 1);
    if (std::ranges::count(found.records, records[1]) == 0) RC_ASSERT(!found.problems.empty());
  }));
}

}  // namespace
}  // namespace barecount::testing
