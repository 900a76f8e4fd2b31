#include <gtest/gtest.h>
#include <zlib.h>

#include "host/system/strings.h"
#include "kernel/core/base/bytes.h"
#include "kernel/core/base/checksums.h"
#include "kernel/core/results/record_writer.h"

namespace barecount {
namespace {

// The examples of FIPS 180-2.
TEST(Checksums, Sha256IsTheStandards) {
  EXPECT_EQ(sha256({}).view(), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT_EQ(sha256(as_bytes("abc")).view(),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(sha256(as_bytes("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq")).view(),
            "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
  EXPECT_EQ(sha256(as_bytes(std::string(1'000'000, 'a'))).view(),
            "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

TEST(RecordWriter, IsOneFramedLineWithZlibsChecksum) {
  StringSink line;
  const std::array<int64_t, 2> samples{INT64_MIN, INT64_MAX};
  const DoseSeries dose{.cause = Cause::Faults, .bound = true};
  put_frame(
      line, 0xABC, 7,
      CountRecord{
          .benchmark = {"a b~@;\"\\\n\xFF"},
          .outcome = Figures{
              .samples = samples, .per_copy = Thousandths{-50}, .doses = {&dose, 1}, .skids = Integers{}}});
  const std::string body =
      R"(@barecount/1/0000000000000abc/7/{"type":"count","benchmark":"a~b\u007e\u0040\u003b\"\\\u000a\u00ff",)"
      R"("conditions":{},"samples":[-9223372036854775808,9223372036854775807],"status":"repeatable",)"
      R"("per_copy":-0.05,"doses":{"faults":{"bound":true}},"skids":[]})";
  const uLong crc = crc32(0, as_bytes(body).data(), static_cast<uInt>(body.size()));
  EXPECT_EQ(line.text, as_string(body, '/', HexDigits{crc, 8}, ";\n"));
}

TEST(Numbers, ArePrintedInFull) {
  EXPECT_EQ(as_string(Grouped{10'000'000'514}, ' ', Grouped{-999}, ' ', Grouped{0}), "10,000,000,514 -999 0");
  EXPECT_EQ(as_string(Thousandths{1000}, ' ', Thousandths{1007}, ' ', Thousandths{-2500}), "1 1.007 -2.5");
  EXPECT_EQ(parse_number("18446744073709551615"), UINT64_MAX);
  EXPECT_EQ(parse_number("18446744073709551616"), std::nullopt);
}

}  // namespace
}  // namespace barecount
