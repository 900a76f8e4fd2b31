// A stick's slots and the texts of its QR codes. Both carry records unchanged.
#include <zlib.h>

#include "host/read/qr_pages.h"
#include "host/read/slots.h"
#include "kernel/machine/save/slot_format.h"
#include "kernel/machine/screen/code_pages.h"
#include "tests/fuzz/collector.h"
#include "tests/fuzz/target.h"
#include "tests/host/logs.h"

namespace barecount::fuzz::stick_target {
namespace {

std::string text_of(const SlotHeader& header) {
  const Sector sector = header.sector("results/slot01.txt");
  return {sector.data(), sector.size()};
}

void check_header(const SlotHeader& header) {
  const auto again = SlotHeader::parse(text_of(header));
  REQUIRE(again && text_of(*again) == text_of(header));
  REQUIRE(again->format == header.format && again->is_free == header.is_free);
  REQUIRE(again->attempt.value_or(Attempt{}).key == header.attempt.value_or(Attempt{}).key);
}

void check_round_trip_through_codes(std::string_view records) {
  CodePages pages{records, 1};
  QrPages book;
  for (unsigned page = 0; page < pages.count(); ++page) book.add(pages.next(), "page");
  Collector direct, decoded;
  book.take_runs(decoded);
  LogReader reader{direct, LogReader::Takes::Frames};
  reader.feed(records);
  reader.finish();
  REQUIRE(decoded.records == direct.records && decoded.problems.size() == direct.problems.size());
}

// With the right checksum, so that the decoder sees it.
void check_as_code(std::string_view text) {
  const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size());
  QrPages book;
  Collector found;
  if (is_accepted([&] { book.add(fmt::format("{}/{:08X}", text, crc), "page"); })) book.take_runs(found);
}

bool check(std::string_view input) {
  check_round_trip_through_codes(input);
  check_as_code(input);
  const auto header = SlotHeader::parse(input);
  if (header) check_header(*header);
  Collector found;
  const bool is_used = read_slot(input, "slot", found);
  REQUIRE(is_used || found == Collector{});
  if (is_used && !header) REQUIRE(found != Collector{});
  return header || input.starts_with(kCodePageStart);
}

Inputs seeds() {
  const SlotHeader cut_short{
      .is_free = false, .has_overflowed = true, .attempt = Attempt{7, Text<240>::of("loop")}};
  const std::string log = testing::whole_log(), code{CodePages{log, 1}.next().view()};
  return {text_of({}), text_of(cut_short) + log, code.substr(0, code.rfind('/'))};
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::stick_target
