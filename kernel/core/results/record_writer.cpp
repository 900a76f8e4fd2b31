#include "kernel/core/results/record_writer.h"

#include "kernel/core/base/checksums.h"

namespace barecount {

RecordWriter::RecordWriter(Sink& out, uint64_t run, uint64_t number, std::string_view type) : out_(out) {
  print(*this, "@barecount/", kRecordFormat, '/', HexDigits{run, 16}, '/', number, "/{");
  field("type", type);
}

RecordWriter::~RecordWriter() {
  write("}");
  print(out_, '/', HexDigits{crc_, 8}, ";\n");
}

void RecordWriter::field(std::string_view name, std::string_view text) {
  if (text.empty()) return;
  key(name);
  item(text);
}

void RecordWriter::field(std::string_view name, std::span<const int64_t> numbers) {
  array(name, [&] {
    for (const int64_t number : numbers) item(number);
  });
}

void RecordWriter::field(std::string_view name, Thousandths number) {
  key(name);
  separate();
  put(*this, number);
}

void RecordWriter::item(std::string_view text) {
  separate();
  write("\"");
  for (const char letter : text) {
    if (letter == ' ') {
      write("~");
    } else if (letter == '"' || letter == '\\') {
      print(*this, '\\', letter);
    } else if (letter > ' ' && letter < '~' && letter != '@' && letter != ';') {
      put(*this, letter);
    } else {
      print(*this, "\\u", HexDigits{static_cast<uint8_t>(letter), 4});
    }
  }
  write("\"");
}

void RecordWriter::key(std::string_view name) {
  item(name);
  write(":");
  needs_comma_ = false;
}

void RecordWriter::separate() {
  if (needs_comma_) write(",");
  needs_comma_ = true;
}

void RecordWriter::write(std::string_view text) {
  crc_ = extend_crc32(crc_, text);
  out_.write(text);
}

}  // namespace barecount
