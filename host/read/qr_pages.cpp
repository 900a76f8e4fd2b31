#include "host/read/qr_pages.h"

#include <fmt/core.h>
#include <zlib.h>

#include "host/errors.h"
#include "host/system/strings.h"
#include "kernel/machine/screen/code_pages.h"

namespace barecount {
namespace {

// RFC 9285.
std::string from_base45(std::string_view letters) {
  std::string bytes;
  for (size_t at = 0; at < letters.size(); at += 3) {
    const std::string_view group = letters.substr(at, 3);
    size_t value = 0;
    for (size_t index = group.size(); index-- > 0;) value = 45 * value + QrCode::kAlphabet.find(group[index]);
    if (group.size() == 3) bytes += static_cast<char>(value >> 8);
    bytes += static_cast<char>(value);
  }
  return bytes;
}

std::optional<std::string> inflated(std::string packed) {
  std::string text(kMostDeflatedText, '\0');
  z_stream stream{};
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  stream.next_out = reinterpret_cast<Bytef*>(text.data());
  stream.avail_out = static_cast<uInt>(text.size());
  const bool is_whole =
      inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
  text.resize(stream.total_out);
  inflateEnd(&stream);
  return is_whole ? std::optional{text} : std::nullopt;
}

}  // namespace

void QrPages::add(std::string_view code, const std::string& name) {
  std::string_view rest = code.substr(0, code.rfind('/'));
  const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(rest.data()), rest.size());
  const bool has_right_crc = parse_digits(code.substr(code.rfind('/') + 1), 16) == crc;
  const auto take_number = [&] { return parse_digits(take_until(rest, "/"), 10).value_or(0); };
  take_until(rest, "/");
  if (const uint64_t format = take_number(); format != kCodePageFormat)
    throw InputError{name + " has a code of " + other_format(std::to_string(format), kCodePageFormat)};
  const std::string run = lower_case(take_until(rest, "/"));
  const uint64_t number = take_number(), count = take_number();
  const std::optional<std::string> text = has_right_crc ? inflated(from_base45(rest)) : std::nullopt;
  if (!text || number == 0 || number > count)
    throw InputError{name + " has a damaged QR code: take it again"};
  runs_[run].count = count;
  runs_[run].texts[number] = *text;
}

void QrPages::take_runs(RecordSink& sink, bool is_end) {
  const auto is_ready = [&](const auto& run) {
    return is_end || run.second.texts.size() == run.second.count;
  };
  for (const auto& entry : runs_) {
    if (!is_ready(entry)) continue;
    const auto& run = entry.first;  // Clang 14 cannot capture a structured binding.
    const auto& pages = entry.second;
    LogReader reader{sink, LogReader::Takes::Frames, "the QR codes, "};
    uint64_t next = 1;
    const auto skip_to = [&, count = pages.count](uint64_t number) {
      if (number <= next) return;
      const std::string which = number == next + 1
                                    ? fmt::format("code {} of {} is", next, count)
                                    : fmt::format("codes {} to {} of {} are", next, number - 1, count);
      reader.finish();
      sink.add_problem(fmt::format("QR {} missing from run {}", which, run));
    };
    for (const auto& [number, text] : pages.texts) {
      skip_to(number);
      reader.feed(text);
      next = number + 1;
    }
    skip_to(pages.count + 1);
    reader.finish();
  }
  std::erase_if(runs_, is_ready);
}

}  // namespace barecount
