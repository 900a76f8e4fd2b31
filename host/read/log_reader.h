// Finds records in a serial log as terminals save it, and in our own JSON Lines.
#pragma once

#include <map>
#include <set>

#include "host/records/stored_record.h"

namespace barecount {

inline constexpr size_t kMaxRecordBytes = size_t{32} << 20;

// "format 2, and this barecount reads format 1", and what to do.
std::string other_format(std::string_view format, unsigned ours);

class LogReader {
 public:
  // A live serial line carries frames only. JSON on it is some program's output.
  enum class Takes : uint8_t { Frames, FramesAndJsonLines };

  // `place` comes before each problem.
  LogReader(RecordSink& sink, Takes takes, std::string place = "")
      : sink_(sink), takes_(takes), place_(std::move(place)) {}

  // The log may come in pieces of any size.
  void feed(std::string_view bytes);
  void finish();
  bool has_records() const { return has_records_; }

 private:
  // A frame whose `;` has not come yet: one piece for each line that it was wrapped over.
  struct OpenFrame {
    size_t line, column, bytes;
    std::vector<std::string> pieces;
  };

  void end_line();
  bool take_json_line(std::string_view line);
  void take_frames(std::string_view line);
  void close_frame();
  void take_checked_frame(std::string_view frame, size_t line);
  bool is_new(const std::string& run, uint64_t number, std::string_view crc, size_t line);
  void pass_on(StoredRecord& record, size_t line);
  void report(size_t line, std::string_view problem);
  void refuse_format(size_t line, std::string_view format);

  RecordSink& sink_;
  Takes takes_;
  std::string place_;
  std::string line_;
  size_t line_number_ = 1;
  bool after_return_ = false, has_records_ = false;
  std::optional<OpenFrame> frame_;
  std::map<std::string, std::map<uint64_t, std::string>> checksums_;   // By run, then by number.
  std::set<std::string, std::less<>> foreign_runs_, foreign_formats_;  // Those that we cannot read.
};

}  // namespace barecount
