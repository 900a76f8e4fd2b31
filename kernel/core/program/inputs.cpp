#include "kernel/core/program/inputs.h"

#include "kernel/core/base/checksums.h"
#include "kernel/core/base/words.h"

namespace barecount {
namespace {

// An archive is this line, the number of files, and for each a header, its hash, its path and its bytes.
constexpr std::string_view kArchiveStart = "barecount archive 1\n";
constexpr size_t kHashBytes = 64;

struct EntryHeader {
  uint8_t kind, is_for_loader;
  uint16_t path_bytes;
  uint32_t bytes;
};

Failure damaged_archive() { return fail("the archive is damaged: make it again with barecount image"); }

}  // namespace

Result<std::optional<Program>> find_loader(const Program& program, const Inputs& inputs, uint64_t end) {
  if (!program.is_dynamic()) return std::optional<Program>{};
  const auto file = std::ranges::find(inputs.files, program.loader_path, &InputFile::path);
  if (file == inputs.files.end()) {
    return fail("it is dynamically linked, and the plan does not give it ",
                Text<300>::of(program.loader_path),
                ": let `barecount image` gather its libraries, or link it with -static");
  }
  const Result<Program> loader = parse_loader(file->bytes, end);
  if (loader.ok() && loader.value().width == program.width) return std::optional{loader.value()};
  return fail("its loader cannot be used: ", loader.ok() ? "it has the other width" : loader.reason());
}

Text<64> Inputs::hash() const {
  Sha256 sum;
  if (standard_input) print(sum, "stdin ", sha256(*standard_input));
  for (const InputFile& file : files) {
    if (!file.is_for_loader)
      print(sum, "file ", static_cast<unsigned>(file.kind), file.hash, file.path, '\0');
  }
  for (std::string_view rest = environment; !rest.empty();) {
    put(sum, "env ");
    if (!take_word(rest, sum).ok()) break;
    put(sum, '\0');
  }
  return sum.size() == 0 ? Text<64>{} : sum.finish();
}

bool is_archive_name(std::string_view name) {
  return name.size() >= kArchiveSuffix.size() &&
         equal_ignoring_case(name.substr(name.size() - kArchiveSuffix.size()), kArchiveSuffix);
}

void put_archive_start(Sink& sink, size_t files) {
  print(sink, kArchiveStart, bytes_of(static_cast<uint32_t>(files)));
}

void put_archived(Sink& sink, const InputFile& file) {
  const EntryHeader header{static_cast<uint8_t>(file.kind), file.is_for_loader,
                           static_cast<uint16_t>(file.path.size()), static_cast<uint32_t>(file.bytes.size())};
  print(sink, bytes_of(header), file.hash, file.path, as_text(file.bytes));
}

Result<ArchiveReader> ArchiveReader::open(Bytes archive) {
  const auto size = read_at<uint32_t>(archive, kArchiveStart.size());
  if (!as_text(archive).starts_with(kArchiveStart) || !size || *size > kMaxInputFiles)
    return damaged_archive();
  return ArchiveReader{archive.subspan(kArchiveStart.size() + sizeof *size), *size};
}

Result<InputFile> ArchiveReader::next() {
  const auto header = read_at<EntryHeader>(rest_, 0);
  if (!header || header->kind > static_cast<uint8_t>(InputFile::Kind::Link)) return damaged_archive();
  const auto entry = slice(rest_, sizeof *header, uint64_t{header->bytes} + header->path_bytes + kHashBytes);
  if (!entry) return damaged_archive();
  rest_ = rest_.subspan(sizeof *header + entry->size());
  const std::string_view text = as_text(*entry);
  return InputFile{static_cast<InputFile::Kind>(header->kind), header->is_for_loader != 0,
                   text.substr(kHashBytes, header->path_bytes),
                   entry->subspan(kHashBytes + header->path_bytes), text.substr(0, kHashBytes)};
}

}  // namespace barecount
