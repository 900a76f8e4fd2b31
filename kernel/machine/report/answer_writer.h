// The answers of a run's suites, for the screen's first page and the serial port.
#pragma once

#include "kernel/core/answer/findings.h"

namespace barecount {

class AnswerWriter final : public ResultSink, Arena {
 public:
  // Before the first record.
  void use(std::span<char> memory) { unused_ = memory; }

  void add(const AnyRecord& record) override;

  // After the last record. The CPU, then at most `lines` for each suite, with a blank line before each. The
  // first suite shares its lines with the CPU. Nothing if the run had no study.
  void write(Sink& out, size_t lines, std::string_view where);

 private:
  void* allocate(size_t bytes) override;
  void checkpoint() override {}
  void roll_back() override {}

  std::span<char> unused_;
  Findings findings_{*this};
  Text<79> cpu_;
  bool has_study_ = false, is_finished_ = false;
};

}  // namespace barecount
