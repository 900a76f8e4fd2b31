#include "kernel/core/program/transcript.h"

namespace barecount {
namespace {

std::string_view last_name_in(std::string_view path) { return path.substr(path.rfind('/') + 1); }

template <class Test>
void forget_missing(Transcript& transcript, Test test) {
  auto& missing = transcript.missing;
  for (const MissingFile* const end = std::remove_if(missing.begin(), missing.end(), test);
       missing.end() != end;)
    missing.pop_back();
}

}  // namespace

void Transcript::note_missing(std::string_view path, bool may_matter) {
  const MissingFile file{Text<120>::of(path), may_matter};
  forget_missing(*this, [&](const MissingFile& earlier) { return earlier.path.view() == file.path.view(); });
  if (missing.full())
    forget_missing(*this, [&](const MissingFile& earlier) { return &earlier == missing.begin(); });
  missing.push_back(file);
}

void Transcript::note_found(std::string_view path) {
  forget_missing(*this,
                 [&](const MissingFile& file) { return last_name_in(file.path) == last_name_in(path); });
}

}  // namespace barecount
