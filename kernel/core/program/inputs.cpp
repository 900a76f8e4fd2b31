#include "kernel/core/program/inputs.h"

#include "kernel/core/base/checksums.h"
#include "kernel/core/base/words.h"

namespace barecount {
namespace {

// An archive is one of these lines, the number of files, and an entry for each: a header, the file's hash,
// its path and its bytes. In format 2, the entry goes on with its details, and a CRC-32 of all that.
constexpr std::string_view kFormat1Start = "barecount archive 1\n", kFormat2Start = "barecount archive 2\n";
constexpr size_t kHashBytes = 64;

struct EntryHeader {
  uint8_t kind, is_unnamed;
  uint16_t path_bytes;
  uint32_t bytes;
};

struct EntryDetails {
  int64_t seconds;
  uint32_t nanoseconds;
  uint16_t has_permissions, permissions;
};
static_assert(sizeof(EntryHeader) == 8 && sizeof(EntryDetails) == 16);

Failure damaged_archive() { return fail("the archive is damaged: make it again with barecount image"); }

}  // namespace

Result<std::optional<Program>> find_loader(const Program& program, const Inputs& inputs, uint64_t end) {
  if (!program.is_dynamic()) return std::optional<Program>{};
  const auto file = std::ranges::find_if(inputs.files, [&](const InputFile& one) {
    return one.kind == InputFile::Kind::File && one.path == program.loader_path;
  });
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
    if (file.is_named) print(sum, "file ", static_cast<unsigned>(file.kind), file.hash, file.path, '\0');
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
  print(sink, kFormat2Start, bytes_of(static_cast<uint32_t>(files)));
}

void put_archived(Sink& sink, const InputFile& file) {
  const EntryHeader header{static_cast<uint8_t>(file.kind), !file.is_named,
                           static_cast<uint16_t>(file.path.size()), static_cast<uint32_t>(file.bytes.size())};
  const EntryDetails details{file.modified.seconds, file.modified.nanoseconds, file.permissions.has_value(),
                             file.permissions.value_or(0)};
  uint32_t crc = 0;
  for (const std::string_view part :
       {bytes_of(header), file.hash, file.path, as_text(file.bytes), bytes_of(details)}) {
    put(sink, part);
    crc = extend_crc32(crc, part);
  }
  put(sink, bytes_of(crc));
}

Result<ArchiveReader> ArchiveReader::open(Bytes archive) {
  const bool has_details = as_text(archive).starts_with(kFormat2Start);
  const auto size = read_at<uint32_t>(archive, kFormat2Start.size());
  if (!(has_details || as_text(archive).starts_with(kFormat1Start)) || !size || *size > kMaxInputFiles)
    return damaged_archive();
  const Bytes entries = archive.subspan(kFormat2Start.size() + sizeof *size);
  if (entries.empty() != (*size == 0)) return damaged_archive();
  return ArchiveReader{entries, *size, has_details};
}

Result<InputFile> ArchiveReader::next() {
  const auto header = read_at<EntryHeader>(rest_, 0);
  if (!header || header->kind > static_cast<uint8_t>(InputFile::Kind::Link)) return damaged_archive();
  const auto entry = slice(rest_, sizeof *header, uint64_t{header->bytes} + header->path_bytes + kHashBytes);
  if (!entry) return damaged_archive();
  const std::string_view text = as_text(*entry);
  InputFile file{static_cast<InputFile::Kind>(header->kind), header->is_unnamed == 0,
                 text.substr(kHashBytes, header->path_bytes), entry->subspan(kHashBytes + header->path_bytes),
                 text.substr(0, kHashBytes)};
  size_t size = sizeof *header + entry->size();
  if (has_details_) {
    // The CRC also covers the path, and takes a tenth of the hash's time.
    const auto details = read_at<EntryDetails>(rest_, size);
    const auto crc = read_at<uint32_t>(rest_, size + sizeof *details);
    if (!details || !crc || *crc != extend_crc32(0, as_text(rest_.first(size + sizeof *details))))
      return damaged_archive();
    file.modified = {details->seconds, details->nanoseconds};
    if (details->has_permissions != 0) file.permissions = details->permissions;
    size += sizeof *details + sizeof *crc;
  } else if (sha256(file.bytes).view() != file.hash) {
    return damaged_archive();
  }
  rest_ = rest_.subspan(size);
  if (rest_.empty() != (--files_left_ == 0)) return damaged_archive();
  return file;
}

}  // namespace barecount
