// A folder for --event-data: its map, a NUL, and the JSON file of the folder `a`. What is accepted must reach
// a core as events that resolve, or say why not.
#include "host/events/vendor_folder.h"
#include "kernel/core/events/event_list.h"
#include "tests/fuzz/target.h"
#include "tests/pmu/fake_cpu.h"

namespace barecount::fuzz::event_data_target {
namespace {

void check_events_on(FakeCpu cpu, const EventFile& file) {
  PmuSlot slot;
  const Pmu& pmu = *slot.detect(cpu, identify_cpu(cpu), file).value();
  pmu.events().for_each([&](const VendorEvent& listed) {
    const Result<ResolvedEvent> event = pmu.resolve(listed.name);
    REQUIRE(event.ok() ? (event.value().plus.counters & ~pmu.description().counters) == 0
                       : !event.reason().empty());
  });
}

bool check(std::string_view input) {
  static const TemporaryFolder folder;
  create_directory(folder / "a");
  write_file(folder / "mapfile.csv", take_until(input, {"\0", 1}));
  write_file(folder / "a/events.json", input);
  // A path of the fuzzer's choosing must stay in the folder.
  if (const std::string map = read_file(folder / "mapfile.csv", SIZE_MAX);
      map.find("..") != map.npos || map.find("//") != map.npos)
    return false;
  std::string bytes;
  if (!is_accepted([&] { bytes = compile_vendor_folder(folder.path(), UnknownZens::FollowTheMap); }))
    return false;
  const Result<EventFile> file = EventFile::open(as_bytes(bytes));
  REQUIRE(file.ok());
  for (size_t number = 0; const std::optional<EventTable> table = file.value().table(number); ++number) {
    for (size_t index = 0; index < table->size(); ++index) {
      const std::string_view name = (*table)[index].name;
      REQUIRE(table->find(name).value_or(VendorEvent{}).name == name && check_event_list(name).ok());
    }
  }
  for (const FakeCpu& cpu : {with_second_registers(skylake()), arrow_lake(0x2000'0003), zen4()})
    check_events_on(cpu, file.value());
  return true;
}

Inputs seeds() {
  const auto folder = [](const std::string& map, const std::string& json) { return map + '\0' + json; };
  return {
      folder(
          "Family-model,Version,Filename,EventType\nGenuineIntel-6-(4E|5E)-[0-7],v1,a,core\n",
          R"([{"EventName":"A.B","EventCode":"0xB7, 0xBB","UMask":"0x1","Counter":"0,1","MSRIndex":"0x1a6,0x1a7",)"
          R"("MSRValue":"0x10001"},{"EventName":"F","UMask":"0x2","AnyThread":"1","Counter":"Fixed counter 1"}])"),
      folder(
          "GenuineIntel-6-C6,V1,/a/events.json,hybridcore,0x20,0x000003,Atom\nGenuineIntel-6-C6,V1,/"
          "b.json,uncore,,,\n",
          R"({"Events":[{"EventName":"X","EventCode":"0xc4","UMaskExt":"0x01","CounterMask":"2","Invert":"1",)"
          R"("Counter":"37","TakenAlone":"1","Speculative":"1","BriefDescription":"Retired things."}]})"),
      folder(
          "AuthenticAMD-25-[[:xdigit:]]+,v1,a,core\n",
          R"([{"EventName":"ex_ret_cond","EventCode":"0x1d1"},{"MetricName":"m"},{"EventName":"l3","Unit":"L3PMC"}])")};
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::event_data_target
