#include "host/stage/boot_entry.h"

#include <fmt/core.h>

#include <set>

#include "host/image/uefi_files.h"
#include "host/system/strings.h"
#include "kernel/core/base/ucs2.h"
#include "kernel/machine/platform/boot_parameters.h"

namespace barecount {
namespace {

constexpr size_t kDescriptionOffset = 6;

// Section 10.3, "Device Path Nodes": a type, two of its subtypes, and the node that ends a path.
constexpr char kMedia = 4, kHardDrive = 1, kFilePath = 4, kEnd = 0x7F, kEndOfPath = '\xFF';
constexpr size_t kNodeHeaderBytes = 4;

struct [[gnu::packed]] HardDriveNode {
  uint32_t number;
  uint64_t start, size;
  std::array<char, 16> signature;
  uint8_t table_format, signature_format;
};
constexpr uint8_t kMbrFormat = 1, kGptFormat = 2;

std::string ucs2_of(std::string_view ascii) { return ucs2_path(ascii) + std::string(2, '\0'); }

// Removes a text and the NUL that ends it, and returns it as UTF-8.
std::string take_ucs2(std::string_view& bytes) {
  std::u16string letters;
  while (const char16_t letter = read_at<char16_t>(as_bytes(bytes), 2 * letters.size()).value_or(0))
    letters += letter;
  bytes.remove_prefix(std::min(2 * letters.size() + 2, bytes.size()));
  StringSink text;
  put_ucs2(text, letters);
  return text.text;
}

std::string our_description() { return ucs2_of("barecount"); }
std::string our_file() { return ucs2_of(fmt::format("/{}/{}", kStagedFolder, kFirstStage)); }

std::string path_node(char type, char subtype, std::string_view body) {
  return as_string(type, subtype, bytes_of(static_cast<uint16_t>(kNodeHeaderBytes + body.size())), body);
}

// A path may start at the partition, and the firmware then looks for it on all disks: section 3.1.2.
std::string load_option(const Partition& partition) {
  constexpr uint32_t kActive = 1;
  const uint8_t format = partition.is_gpt ? kGptFormat : kMbrFormat;
  HardDriveNode drive{partition.number, partition.start, partition.size, {}, format, format};
  partition.signature.copy(drive.signature.data(), drive.signature.size());
  const std::string path = path_node(kMedia, kHardDrive, bytes_of(drive)) +
                           path_node(kMedia, kFilePath, our_file()) + path_node(kEnd, kEndOfPath, "");
  return as_string(bytes_of(kActive), bytes_of(static_cast<uint16_t>(path.size())), our_description(), path);
}

std::string entry_name(uint16_t number) { return fmt::format("Boot{:04X}", number); }

std::vector<uint16_t> entries_in(const EfiVariables& variables, std::string_view list) {
  const std::string bytes = variables.read(list).value_or("");
  std::vector<uint16_t> numbers;
  while (const auto number = read_at<uint16_t>(as_bytes(bytes), 2 * numbers.size()))
    numbers.push_back(*number);
  return numbers;
}

}  // namespace

std::optional<std::string> next_boot(const EfiVariables& variables) {
  const std::vector<uint16_t> next = entries_in(variables, "BootNext");
  return next.empty() ? std::nullopt : std::optional{entry_name(next.front())};
}

// A file's path may be split among several nodes.
BootTarget boot_target(const EfiVariables& variables, std::string_view entry) {
  const std::string option = variables.read(entry).value_or("");
  std::string_view nodes = std::string_view{option}.substr(std::min(kDescriptionOffset, option.size()));
  take_ucs2(nodes);
  BootTarget target;
  std::string file;
  while (const auto size = read_at<uint16_t>(as_bytes(nodes), 2)) {
    if (nodes[0] == kEnd || *size < kNodeHeaderBytes || *size > nodes.size()) break;
    std::string_view body = nodes.substr(kNodeHeaderBytes, *size - kNodeHeaderBytes);
    const auto drive = read_at<HardDriveNode>(as_bytes(body), 0);
    if (nodes[0] == kMedia && nodes[1] == kHardDrive && drive) {
      const bool is_gpt = drive->signature_format == kGptFormat;
      target.partition = {drive->number, drive->start, drive->size, is_gpt,
                          std::string{drive->signature.data(), is_gpt ? 16U : 4U}};
    }
    if (nodes[0] == kMedia && nodes[1] == kFilePath) file += '/' + take_ucs2(body);
    nodes.remove_prefix(*size);
  }
  std::ranges::replace(file, '\\', '/');
  if (!file.empty()) target.file = Path{file}.lexically_normal();
  return target;
}

BootTarget current_boot_target(const EfiVariables& variables) {
  const std::vector<uint16_t> current = entries_in(variables, "BootCurrent");
  return current.empty() ? BootTarget{} : boot_target(variables, entry_name(current.front()));
}

// BootOrder may name an entry that is gone. With that number, ours would start at every boot.
std::string add_boot_entry(const EfiVariables& variables, const Partition& partition) {
  const std::vector<std::string> names = variables.names();
  std::set<std::string> taken{names.begin(), names.end()};
  for (const uint16_t number : entries_in(variables, "BootOrder")) taken.insert(entry_name(number));
  uint16_t number = 0;
  while (number < UINT16_MAX && taken.contains(entry_name(number))) ++number;
  variables.write(entry_name(number), load_option(partition));
  variables.write("BootNext", bytes_of(number));
  return entry_name(number);
}

// Firmware may rewrite a path from its start, and in other letter case.
std::vector<std::string> our_boot_entries(const EfiVariables& variables) {
  std::vector<std::string> ours;
  for (const std::string& name : variables.names()) {
    if (name.size() != 8 || !name.starts_with("Boot") || !parse_digits(name.substr(4), 16)) continue;
    const std::string option = variables.read(name).value_or("");
    if (option.find(our_description()) == kDescriptionOffset &&
        lower_case(option).find(lower_case(our_file())) != std::string::npos)
      ours.push_back(name);
  }
  return ours;
}

// Some firmware adds every entry that it finds to BootOrder. Taking ours out leaves that as it was.
void remove_boot_entries(const EfiVariables& variables, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (next_boot(variables) == name) variables.remove("BootNext");
    std::vector<uint16_t> order = entries_in(variables, "BootOrder");
    if (std::erase_if(order, [&](uint16_t number) { return entry_name(number) == name; }) != 0)
      variables.write("BootOrder", {reinterpret_cast<const char*>(order.data()), 2 * order.size()});
    variables.remove(name);
  }
}

}  // namespace barecount
