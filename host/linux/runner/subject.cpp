#include "host/linux/runner/subject.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "host/linux/request.h"
#include "host/linux/runner/system.h"
#include "kernel/core/base/checksums.h"
#include "kernel/core/base/words.h"
#include "kernel/core/plan/parameters.h"

namespace barecount::under_linux {
namespace {

// Holds the very bytes that were hashed, and needs no permission to execute, as on the image.
Descriptor copy_in_memory(std::string_view bytes) {
  Descriptor copy{memfd_create("barecount", MFD_CLOEXEC)};
  check_call(copy.number(), "make a file in memory");
  while (!bytes.empty()) {
    const ssize_t written = write(copy.number(), bytes.data(), bytes.size());
    check_call(written, "copy the program");
    bytes.remove_prefix(static_cast<size_t>(written));
  }
  return copy;
}

}  // namespace

Subject::Subject(const std::string& folder, const Run& line)
    : run(line), arguments{std::string{line.name.view()}} {
  const std::string path = sentence(folder, "/programs/", run.program);
  executable = Descriptor{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  check_call(executable.number(), "open the program");
  bytes_ = file_text(path);
  if (!is_dynamically_linked(as_bytes(bytes_))) {
    program = checked(parse_program(as_bytes(bytes_)));
    apply_parameter();
    executable = copy_in_memory(bytes_);
  }
  width = bytes_[EI_CLASS] == ELFCLASS64 ? Width::Bits64 : Width::Bits32;
  hash = sha256(as_bytes(bytes_)).view();
  for (std::string_view rest = run.arguments; !rest.empty();) {
    StringSink word;
    checked(take_word(rest, word));
    arguments.push_back(word.text);
  }
}

void Subject::apply_parameter() {
  const auto parameter = program->notes.parameter();
  const auto value = parameter ? find_parameter(run.settings.parameters, parameter->name) : std::nullopt;
  if (!value) return;
  std::vector<uint8_t> copy(bytes_.size());
  checked(copy_with_parameter(as_bytes(bytes_), *parameter, *value, copy));
  bytes_ = as_text(copy);
  program = checked(parse_program(as_bytes(bytes_)));
}

}  // namespace barecount::under_linux
