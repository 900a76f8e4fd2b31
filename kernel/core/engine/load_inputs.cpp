#include "kernel/core/engine/load_inputs.h"

#include "kernel/core/base/checksums.h"
#include "kernel/core/base/words.h"
#include "kernel/core/plan/plan.h"

namespace barecount {
namespace {

using InputName = Text<kMaxNameBytes>;

Result<InputName> take_input_name(std::string_view& words) {
  InputName name;
  TRY(take_word(words, name));
  return name;
}

template <class T>
Result<T> in_archive(std::string_view name, const Result<T>& result) {
  return result.ok() ? result : fail(name, ": ", result.reason());
}

Result<size_t> count_input_files(SampleSource& source, std::string_view names) {
  size_t count = 0;
  while (!names.empty()) {
    const InputName name = TRY(take_input_name(names));
    count += is_archive_name(name)
                 ? TRY(in_archive(name, ArchiveReader::open(TRY(source.input_file(name))))).size()
                 : 1;
  }
  return count;
}

}  // namespace

Result<const Inputs*> load_inputs(const EngineContext& context, const Settings& settings) {
  Inputs inputs{.environment = settings.environment};
  if (std::string_view name = settings.standard_input; !name.empty())
    inputs.standard_input = TRY(context.source.input_file(TRY(take_input_name(name))));

  const std::span<InputFile> files =
      TRY(context.arena.take<InputFile>(TRY(count_input_files(context.source, settings.files))));
  InputFile* next = files.data();
  for (std::string_view names = settings.files; !names.empty();) {
    const InputName name = TRY(take_input_name(names));
    const Bytes bytes = TRY(context.source.input_file(name));
    if (is_archive_name(name)) {
      ArchiveReader archive = TRY(ArchiveReader::open(bytes));
      for (size_t index = 0; index < archive.size(); ++index) *next++ = TRY(in_archive(name, archive.next()));
    } else {
      *next++ = {.path = *TRY(context.arena.keep(name)),
                 .bytes = bytes,
                 .hash = *TRY(context.arena.keep(sha256(bytes)))};
    }
  }
  inputs.files = files;
  return TRY(context.arena.keep(inputs));
}

}  // namespace barecount
