// Studies turn a plan's counts into findings: sentences, each with its evidence. They know nothing of any
// CPU.
#pragma once

#include "kernel/core/engine/core_counters.h"
#include "kernel/core/engine/workshop.h"
#include "kernel/core/study/observations.h"

namespace barecount {

using Sentence = Text<640>;

struct Inquiry {
  const Workshop& workshop;
  const Core& core;
  const CoreCounters& counters;
  const Frames& frames;
  const Observations& observations;

  // A record that names this core and, if there is one, the event. `fill` adds its other fields.
  template <class Fill>
  void record(std::string_view type, const Count* count, Fill fill) const {
    RecordWriter record = workshop.report.record(type);
    add_subject(record, count);
    fill(record);
  }

  template <class Fill>
  void finding(Study study, const Count* count, std::string_view text, Sentence evidence, Fill fill) const {
    print(evidence, evidence.empty() ? "" : "; ", "source ", counters.cpu.source);
    record("finding", count, [&](RecordWriter& record) {
      record.field("study", study_name(study));
      record.field("text", text);
      record.field("evidence", evidence);
      fill(record);
    });
    workshop.report.finding(0, text);
    workshop.report.finding(4, evidence);
  }

  void finding(Study study, const Count* count, std::string_view text, const Sentence& evidence = {}) const {
    finding(study, count, text, evidence, [](RecordWriter&) {});
  }

  void add_subject(RecordWriter& record, const Count* count) const;
};

void conclude_studies(const Inquiry& inquiry);

// One for each question. Each does nothing unless the plan has runs for it.
void conclude_effects(const Inquiry& inquiry);
void conclude_rings(const Inquiry& inquiry);
void conclude_instructions(const Inquiry& inquiry);
void conclude_cache(const Inquiry& inquiry);
void conclude_overflow(const Inquiry& inquiry);
void conclude_smis(const Inquiry& inquiry);

}  // namespace barecount
