#include "host/stage/boot_entry.h"

#include <fmt/core.h>

#include <set>

#include "host/image/signing.h"
#include "host/system/strings.h"
#include "kernel/machine/platform/boot_parameters.h"

namespace barecount {
namespace {

constexpr size_t kDescriptionOffset = 6;

std::string ucs2_of(std::string_view ascii) {
  std::string letters;
  for (const char letter : ascii) letters += {letter == '/' ? '\\' : letter, '\0'};
  return letters + std::string(2, '\0');
}

std::string our_description() { return ucs2_of("barecount"); }
std::string our_file() { return ucs2_of(fmt::format("/{}/{}", kStagedFolder, kFirstStage)); }

// Section 10.3, "Device Path Nodes".
std::string path_node(char type, char subtype, const std::string& body) {
  return as_string(type, subtype, bytes_of(static_cast<uint16_t>(4 + body.size())), body);
}

// A path may start at the partition, and the firmware then looks for it on all disks: section 3.1.2.
std::string load_option(const Partition& partition) {
  constexpr char kMedia = 4, kHardDrive = 1, kFilePath = 4, kEnd = 0x7F, kEndOfPath = '\xFF';
  constexpr uint32_t kActive = 1;
  const char format = partition.is_gpt ? 2 : 1;  // Of the table, and of the signature.
  std::string signature = partition.signature;
  signature.resize(16);
  const std::string path = path_node(kMedia, kHardDrive,
                                     as_string(bytes_of(partition.number), bytes_of(partition.start),
                                               bytes_of(partition.size), signature, format, format)) +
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
void remove_boot_entries(const EfiVariables& variables) {
  for (const std::string& name : our_boot_entries(variables)) {
    if (next_boot(variables) == name) variables.remove("BootNext");
    std::vector<uint16_t> order = entries_in(variables, "BootOrder");
    if (std::erase_if(order, [&](uint16_t number) { return entry_name(number) == name; }) != 0)
      variables.write("BootOrder", {reinterpret_cast<const char*>(order.data()), 2 * order.size()});
    variables.remove(name);
  }
}

}  // namespace barecount
