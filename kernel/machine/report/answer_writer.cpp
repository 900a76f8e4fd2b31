#include "kernel/machine/report/answer_writer.h"

#include "kernel/core/answer/text_layout.h"
#include "kernel/core/base/ranges.h"
#include "kernel/machine/report/table.h"

namespace barecount {
namespace {

struct TonedLines final : LineSink {
  explicit TonedLines(Sink& sink) : out(sink) {}

  void line(std::string_view text, Grade grade, size_t plain_letters) override {
    constexpr std::array kTones{Tone::Plain, Tone::Strong, Tone::Good, Tone::Doubt, Tone::Bad};
    put_toned(out, text.substr(0, plain_letters), Tone::Plain);
    put_toned(out, text.substr(plain_letters), kTones[static_cast<size_t>(grade)]);
    put(out, '\n');
  }

  Sink& out;
};

}  // namespace

void AnswerWriter::add(const AnyRecord& record) {
  if (const auto* const machine = std::get_if<MachineRecord>(&record))
    cpu_ = Text<79>::of(machine->label, machine->label.empty() ? "" : ": ", machine->cpu);
  has_study_ |= std::holds_alternative<FindingRecord>(record);
  if (const auto* const count = std::get_if<CountRecord>(&record)) has_study_ |= count->study.has_value();
  findings_.add(record);
}

void AnswerWriter::write(Sink& out, size_t lines, std::string_view where) {
  if (!has_study_) return;
  if (!std::exchange(is_finished_, true)) findings_.finish();
  TonedLines toned{out};
  toned.line(cpu_, Grade::Title, 0);
  lay_out_answers(findings_, {kReportColumns, lines - 1, where}, toned);
}

void* AnswerWriter::allocate(size_t bytes) {
  const auto size = static_cast<size_t>(round_up(bytes, kAlignment));
  return size <= unused_.size() ? std::exchange(unused_, unused_.subspan(size)).data() : nullptr;
}

}  // namespace barecount
