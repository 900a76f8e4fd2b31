#include "host/read/log_reader.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <utility>

#include "host/system/terminal.h"
#include "kernel/core/base/text.h"

namespace barecount {
namespace {

constexpr std::string_view kFrameStart = "@barecount/";
constexpr size_t kCrcDigits = 8;

// Where the frame may go on in a line that it was wrapped onto. A logger may have put a time before it.
using Margin = size_t (*)(std::string_view piece, size_t first_column);
constexpr std::array<Margin, 4> kMargins{
    [](std::string_view, size_t) { return size_t{0}; },
    [](std::string_view piece, size_t first_column) { return std::min(first_column, piece.size()); },
    [](std::string_view piece, size_t) { return piece.find_last_of(" \t") + 1; },
    [](std::string_view piece, size_t) { return piece.find(']') + 1; },
};

std::string unwrapped(const std::vector<std::string>& pieces, size_t first_column, Margin margin) {
  std::string frame;
  for (std::string_view piece : pieces) {
    if (!frame.empty()) piece.remove_prefix(margin(piece, first_column));
    for (const char letter : piece) {
      if (!is_space(letter)) frame += letter;
    }
  }
  return frame;
}

bool has_right_crc(std::string_view frame) {
  if (frame.size() <= kCrcDigits + 1) return false;
  const size_t covered = frame.size() - kCrcDigits - 1;
  return frame[covered] == '/' && parse_digits(frame.substr(covered + 1), 16) ==
                                      crc32_z(0, reinterpret_cast<const Bytef*>(frame.data()), covered);
}

struct FrameHeader {
  std::string_view format, run;
  std::optional<uint64_t> number;
};

FrameHeader take_header(std::string_view& frame) {
  take_until(frame, "/");
  return {take_until(frame, "/"), take_until(frame, "/"), parse_digits(take_until(frame, "/"), 10)};
}

bool is_other_format(std::string_view format) {
  return parse_digits(format, 10).value_or(kRecordFormat) != kRecordFormat;
}

}  // namespace

std::string other_format(std::string_view format, unsigned ours) {
  return fmt::format("format {}, and this barecount reads format {}: use the barecount that made the image",
                     format, ours);
}

void LogReader::feed(std::string_view bytes) {
  const auto is_break = [](char byte) { return byte == '\r' || byte == '\n' || byte == '\0'; };
  while (!bytes.empty()) {
    const char byte = bytes[0];
    const std::string_view piece{bytes.begin(),
                                 is_break(byte) ? bytes.begin() + 1 : std::ranges::find_if(bytes, is_break)};
    bytes.remove_prefix(piece.size());
    if (byte == '\0') continue;  // Padding, or a break on the line.
    const bool follows_return = std::exchange(after_return_, byte == '\r');
    if (!is_break(byte)) {
      line_ += piece.substr(0, kMaxRecordBytes + 1 - line_.size());
    } else if (!follows_return) {
      end_line();
    }
  }
}

void LogReader::finish() {
  end_line();
  close_frame();
}

void LogReader::end_line() {
  const std::string shown = without_escapes(line_);
  const std::string_view line = trim_end(shown);
  if (takes_ == Takes::Frames || !take_json_line(line)) take_frames(line);
  line_.clear();
  ++line_number_;
}

bool LogReader::take_json_line(std::string_view line) {
  const auto is_ascii = [](char byte) { return static_cast<uint8_t>(byte) < 0x80; };
  line = trim({std::ranges::find_if(line, is_ascii), line.end()});
  if (!line.starts_with('{') || line.find("\"type\"") == std::string_view::npos) return false;
  std::optional<StoredRecord> record = StoredRecord::parse(line);
  if (record && record->type == "difference") return true;  // From `compare`, and of no run.
  if (!record || record->run.empty()) {
    if (frame_ || line.find("\"run\"") == std::string_view::npos) return false;
    report(line_number_, "a record is damaged");
    return true;
  }
  close_frame();
  const auto* const machine = record->as<MachineRecord>();
  if (const std::string format{machine ? record->spelling("format", std::to_string(machine->format)) : ""};
      is_other_format(format)) {
    foreign_runs_.emplace(record->run);
    refuse_format(line_number_, format);
  }
  if (!foreign_runs_.contains(record->run)) pass_on(*record, line_number_);
  return true;
}

// The kernel escapes @ and ; inside a frame, so they mark its ends wherever the lines break.
void LogReader::take_frames(std::string_view line) {
  for (size_t at = 0; at < line.size();) {
    if (!frame_) {
      at = line.find('@', at);
      if (at == std::string_view::npos) return;
      frame_ = OpenFrame{line_number_, at, 0, {}};
    }
    const size_t end = line.find_first_of("@;", frame_->pieces.empty() ? at + 1 : at);
    frame_->bytes += frame_->pieces.emplace_back(line.substr(at, end - at)).size() + 1;
    const bool may_be_ours =
        kFrameStart.starts_with(std::string_view{frame_->pieces[0]}.substr(0, kFrameStart.size()));
    if (end != std::string_view::npos || !may_be_ours || frame_->bytes > kMaxRecordBytes) close_frame();
    at = end;
  }
}

void LogReader::close_frame() {
  if (!frame_) return;
  const OpenFrame open = std::move(*frame_);
  frame_.reset();
  for (const Margin margin : kMargins) {
    const std::string frame = unwrapped(open.pieces, open.column, margin);
    if (frame.starts_with(kFrameStart) && has_right_crc(frame)) return take_checked_frame(frame, open.line);
  }
  std::string_view start = open.pieces[0];
  if (!start.starts_with(kFrameStart)) return;
  const FrameHeader header = take_header(start);
  if (is_other_format(header.format)) return refuse_format(open.line, header.format);
  if (header.number == 0) return;  // Progress is no result.
  report(open.line,
         header.number ? fmt::format("record {} is damaged", *header.number) : "a record is damaged");
}

void LogReader::take_checked_frame(std::string_view frame, size_t line) {
  const std::string_view crc = frame.substr(frame.size() - kCrcDigits);
  frame.remove_suffix(kCrcDigits + 1);
  const FrameHeader header = take_header(frame);
  if (is_other_format(header.format)) return refuse_format(line, header.format);
  std::optional<StoredRecord> record = StoredRecord::parse_serial(frame, header.run);
  if (!record || !header.number) return report(line, "a record has the right checksum but the wrong form");
  if (*header.number == 0 || is_new(std::string{header.run}, *header.number, crc, line))
    pass_on(*record, line);
}

// A terminal that redraws, or a log that was pasted twice, repeats records.
bool LogReader::is_new(const std::string& run, uint64_t number, std::string_view crc, size_t line) {
  auto& checksums = checksums_[run];
  const uint64_t next = checksums.empty() ? 1 : checksums.rbegin()->first + 1;
  if (number > next) {
    const std::string which = number == next + 1 ? fmt::format("record {} is", next)
                                                 : fmt::format("records {} to {} are", next, number - 1);
    report(line, fmt::format("{} missing from run {}", which, run));
  }
  const auto [entry, is_first] = checksums.emplace(number, crc);
  if (is_first || entry->second == crc) return is_first;
  report(line, fmt::format("run {} has two different records numbered {}", run, number));
  return true;
}

void LogReader::pass_on(StoredRecord& record, size_t line) {
  record.line = line;
  has_records_ = true;
  sink_.add(record);
}

void LogReader::report(size_t line, std::string_view problem) {
  sink_.add_problem(fmt::format("{}line {}: {}", place_, line, problem));
}

void LogReader::refuse_format(size_t line, std::string_view format) {
  if (!foreign_formats_.emplace(format).second) return;
  report(line, "the records are in " + other_format(format, kRecordFormat));
}

}  // namespace barecount
