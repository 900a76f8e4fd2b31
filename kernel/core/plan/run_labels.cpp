#include "kernel/core/plan/run_labels.h"

#include "kernel/core/base/checksums.h"
#include "kernel/core/base/words.h"
#include "kernel/core/plan/settings.h"

namespace barecount {
namespace {

uint32_t checksum_of_work(const Run& run, const Notes& notes) {
  struct Checksum final : Sink {
    void write(std::string_view text) override { value = extend_crc32(value, text); }
    uint32_t value = 0;
  } sum;
  print(sum, run.name, '\0');
  for (const char letter : run.program.view()) put(sum, to_lower(letter));
  if (const auto size = notes.parameter())
    print(sum, '=', find_parameter(run.settings.parameters, size->name).value_or(size->value));
  for (std::string_view words = run.arguments; !words.empty();) {
    put(sum, '\0');
    if (!take_word(words, sum).ok()) break;
  }
  print(sum, '\n', run.settings.standard_input, '\n', run.settings.files, '\n', run.settings.environment);
  return sum.value;
}

}  // namespace

std::optional<unsigned> RunLabels::earlier_users(Use use) {
  unsigned others = 0;
  for (const Use& earlier : uses_) {
    if (earlier.label == use.label && earlier.work == use.work) return others;
    if (earlier.label == use.label) ++others;
  }
  return uses_.try_push_back(use) ? std::optional{others} : std::nullopt;
}

void RunLabels::assign(Run& run, const Notes& notes) {
  const uint32_t work = checksum_of_work(run, notes);
  run.label = RunLabel::of(run.name);
  // A numbered label can be taken too, by a file of that name.
  for (unsigned number = 1;;) {
    const std::optional<unsigned> others = earlier_users({extend_crc32(0, run.label), work});
    if (others == 0U) return;
    number = others ? number + *others : kCapacity + run.line;
    run.label = RunLabel::of(run.name, " (", number, ')');
    if (!others) return;
  }
}

void RunLabels::assign(Run& run, const Modules& modules) {
  const Module* const file = modules.find(Text<kMaxNameBytes + 16>::of(kProgramsFolder, run.program));
  const Result<Program> program = modules.find_program(run.program, Width::Bits64);
  const Notes notes = program.ok() ? program.value().notes : Notes{};
  if (file && !notes.summary().empty() && run.name.view() == run.program.view())
    run.name = Text<kMaxNameBytes>::of(file->path.substr(kProgramsFolder.size()));
  assign(run, notes);
}

}  // namespace barecount
