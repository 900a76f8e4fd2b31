// The reader of --event-data, and the file that it gives the kernel.
#include "host/events/event_data.h"

#include "host/errors.h"
#include "host/events/expand.h"
#include "kernel/core/plan/boot_files.h"
#include "tests/pmu/expect.h"
#include "tests/pmu/fake_cpu.h"
#include "tests/support/event_lists.h"

namespace barecount {
namespace {

using FolderFiles = std::map<Path, std::string>;

constexpr const char* kSkylakeMap =
    "Family-model,Version,Filename,EventType\nGenuineIntel-6-(4E|5E),v1,sky,core\n";
constexpr const char* kOneEvent = R"([{"EventName": "MINE", "EventCode": "0xc4", "UMask": "0x2"}])";

std::shared_ptr<const EventData> data_from(const FolderFiles& files) {
  const TemporaryFolder folder;
  for (const auto& [name, text] : files) {
    create_directories((folder / name).parent_path());
    write_file(folder / name, text);
  }
  return EventData::with_folder(folder.path());
}

std::string refusal_of(const FolderFiles& files) try {
  data_from(files);
  return "accepted";
} catch (const InputError& error) {
  return error.what();
}

TEST(EventData, ComesBeforeTheBundledTablesAndKeepsTheirConstraints) {
  SKIP_IF_EVENT_LISTS_ARE_OLD();
  FakeCpu cpu = skylake(), other = zen4();
  cpu.event_data = other.event_data = data_from({{"tools/perf/pmu-events/arch/x86/mapfile.csv", kSkylakeMap},
                                                 {"tools/perf/pmu-events/arch/x86/sky/a.json", kOneEvent}});
  EXPECT_EQ(cpu.event(expand_events({"mine"}, nullptr, *cpu.event_data)).code, 0x02C4);
  EXPECT_EQ(cpu.pmu().events().table().size(), 1);
  EXPECT_EQ(cpu.event("r01c0").counters, 0b10);  // A tree before Linux 6.11 has no Counter fields.
  EXPECT_EQ(other.event("ex_ret_cond").code, 0xD1);
  EXPECT_THROW(expand_events({"mine"}), InputError);
}

TEST(EventData, GivesEachKindOfCoreItsOwnEvents) {
  const auto data = data_from({{"mapfile.csv", "GenuineIntel-6-C[56],v1,arrow,core\n"}, {"arrow/a.json", R"([
      {"EventName": "X", "EventCode": "0x11", "Unit": "cpu_core"}, {"EventName": "X", "EventCode": "0x12", "Unit": "cpu_atom"},
      {"EventName": "X", "EventCode": "0x13", "Unit": "cpu_lowpower"}, {"EventName": "X", "EventCode": "?", "Unit": "iMC"},
      {"MetricName": "M", "MetricExpr": "X / 2"}])"}});
  for (const auto& [core, code] :
       {std::pair{0x4000'0003U, 0x11U}, {0x2000'0003U, 0x12U}, {0x2000'0002U, 0x13U}}) {
    FakeCpu cpu = arrow_lake(core);
    cpu.event_data = data;
    EXPECT_EQ(cpu.event("X").code, code);
  }
}

TEST(EventData, TakesFilesAsWindowsSavesThem) {
  FakeCpu cpu = skylake();
  cpu.event_data = data_from(
      {{"mapfile.csv",
        "\xEF\xBB\xBF"
        "Family-model,Version,Filename,EventType\r\n\r\n,,,\r\n\"GenuineIntel-6-5e\", v1, sky, Core\r\n"},
       {"sky/a.json", std::string{"\xEF\xBB\xBF"} + kOneEvent + "\r\n"}});
  EXPECT_EQ(cpu.event("MINE").code, 0x02C4);
}

TEST(EventData, NeverWritesARegisterThatItDoesNotKnow) {
  FakeCpu cpu = skylake();
  cpu.event_data = data_from(
      {{"mapfile.csv", kSkylakeMap},
       {"sky/a.json", R"([{"EventName": "X", "EventCode": "0x11", "MSRIndex": "0x1a0", "MSRValue": "1"}])"}});
  EXPECT_HOLDS(cpu.why_not("X"), "MSR 0x1a0, which barecount does not know");
  EXPECT_EQ(cpu.writes, Writes{});
}

TEST(EventData, ADamagedOrForeignFolderGetsALineWithTheFileAndTheCause) {
  for (const auto& [map, cause] : std::map<std::string, const char*>{
           {"", "mapfile.csv has no row for core events"},
           {"#\n0x00000000410fd030,v1,arm/cortex-a53,core\n",
            "mapfile.csv, line 2: '0x00000000410fd030' is not an x86 CPU"},
           {"GenuineIntel-6-(5E,v1,sky,core", "line 1: 'GenuineIntel-6-(5E' is not an x86 CPU"},
           {"GenuineIntel-6-5+++++++++++++++++++++++++++++++++,v1,sky,core", "is not an x86 CPU"},
           {"name,age\n", "mapfile.csv, line 1: a row is"},
           {"GenuineIntel-6-5E,v1,sky,hybridcore,big", "'big' is not a core type"},
           {"GenuineIntel-6-5E,v1,gone,core", "mapfile.csv names no event file that is there"}}) {
    EXPECT_HOLDS(refusal_of({{"mapfile.csv", map}, {"sky/a.json", kOneEvent}}), cause);
  }
  for (const auto& [json, cause] : std::map<std::string, const char*>{
           {"", "a.json is not valid JSON"},
           {R"([{"EventName": "A", "EventC)", "a.json is not valid JSON"},
           {std::string(100'000, '[') + std::string(100'000, ']'), "a.json is not valid JSON"},
           {R"({"name": "a package"})", "a.json holds no list of events"},
           {"[]", "sky holds no core events"},
           {"[1]", "a.json, event 1: it is not an object"},
           {R"([{"EventCode": "0x1"}])", "a.json, event 1: it has no EventName"},
           {R"([{"EventName": "A"}])", "a.json, event 'A': it has no EventCode"},
           {R"([{"EventName": "A", "EventCode": "c4"}])",
            "a.json, event 'A': its EventCode is 'c4', not a number"},
           {R"([{"EventName": "A", "EventCode": "0x1c4"}])", "from 0 to 0xff"},
           {R"([{"EventName": "A", "EventCode": []}])", "its EventCode is not a string"},
           {R"([{"EventName": "A", "EventCode": "1", "Counter": "0-3"}])", "not a list of counters"},
           {R"([{"EventName": "A", "EventCode": "1", "Counter": "20"}])", "not a list of counters"},
           {R"([{"EventName": "A,\nB", "EventCode": "1"}])",
            "event 'A,?B': its name cannot stand in an event list"}}) {
    EXPECT_HOLDS(refusal_of({{"mapfile.csv", kSkylakeMap}, {"sky/a.json", json}}), cause);
  }
  EXPECT_HOLDS(refusal_of({{"README", ""}}), "mapfile.csv is missing");
}

TEST(EventFile, AnImageWithoutItOrWithHalfOfItSaysSo) {
  EXPECT_HOLDS(Modules{{}}.event_file().reason(), "events.bin is missing: write it again");
  const std::string bytes = read_file(EventData::bundled().path(), SIZE_MAX);
  const Module whole{"events.bin", as_bytes(bytes)},
      cut{"events.bin", as_bytes(bytes).first(bytes.size() / 2)};
  EXPECT_TRUE(Modules({&whole, 1}).event_file().ok());
  EXPECT_HOLDS(Modules({&cut, 1}).event_file().reason(), "events.bin is damaged");
}

}  // namespace
}  // namespace barecount
