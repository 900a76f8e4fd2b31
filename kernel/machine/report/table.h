// The report for people, in 80 columns.
#pragma once

#include "kernel/core/program/markers.h"
#include "kernel/core/results/records.h"
#include "kernel/machine/report/tone.h"

namespace barecount {

inline constexpr size_t kReportColumns = 79;

// With ? for each letter that could steer a terminal, or pass for a record.
void put_toned(Sink& out, std::string_view text, Tone tone);

class TableWriter final : public ResultSink {
 public:
  explicit TableWriter(Sink& out) : out_(out) {}

  void add(const AnyRecord& record) override;
  void paragraph(std::string_view text, Tone tone = Tone::Plain);
  // Prints what belongs below the last benchmark's rows.
  void flush();
  // And what belongs below all rows.
  void end_rows();

 private:
  void show(const MachineRecord& machine);
  void show(const ProofRecord& proof);
  void show(const PmuRecord& pmu);
  void show(const ProgramRecord& program);
  void show(const ReferenceRecord& reference);
  void show(const CountRecord& count);
  void show(const FindingRecord& finding);
  void show(const ErrorRecord& error);
  void show(const EndRecord& end);
  void show(const auto& /*other*/) {}

  void show_heading(const CountRecord& count);
  void show_remarks(const CountRecord& count, const Figures& figures);

  Sink& out_;
  std::string_view source_;
  bool core_can_count_ = true, program_has_failed_ = false, has_corrected_ = false;
  Text<kMaxRegionNameBytes> region_;  // Of the last heading.
  Text<4096> below_rows_;
  EnumArray<Verdict, unsigned> verdicts_;
  unsigned single_samples_ = 0, explained_ = 0;
  EnumArray<RefusalKind, unsigned> refusals_;
};

}  // namespace barecount
