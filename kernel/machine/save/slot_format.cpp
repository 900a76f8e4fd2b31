#include "kernel/machine/save/slot_format.h"

namespace barecount {

std::optional<SlotHeader> SlotHeader::parse(std::string_view text) {
  if (!text.starts_with(kSlotMarker)) return std::nullopt;
  text = text.substr(0, kSectorBytes).substr(kSlotMarker.size());
  SlotHeader header{.format = static_cast<unsigned>(parse_digits(take_until(text, "\n"), 10).value_or(0)),
                    .is_free = false};
  while (!text.empty()) {
    std::string_view value = take_until(text, "\n");
    const std::string_view name = take_until(value, "=");
    const auto number = static_cast<uint32_t>(parse_digits(value, 16).value_or(0));
    if (name == "state") header.is_free = value == "free";
    if (name == "overflow") header.has_overflowed = number != 0;
    if (name == "setup") header.setup = number;
    if (name == "attempt") header.attempt = Attempt{number, {}};
    if (name == "doing" && header.attempt) put(header.attempt->description, value);
  }
  return header;
}

Sector SlotHeader::sector(std::string_view path) const {
  auto text = Text<kSectorBytes>::of(kSlotMarker, format, "\nfile=", path,
                                     "\nstate=", is_free ? "free" : "used", '\n');
  if (!is_free) print(text, "setup=", HexDigits{setup, 8}, '\n');
  if (has_overflowed) put(text, "overflow=1\n");
  if (attempt) {
    print(text, "attempt=", HexDigits{attempt->key, 8}, "\ndoing=");
    for (const char letter : attempt->description.view()) {
      put(text, letter >= ' ' && letter <= '~' && letter != '@' && letter != '\\' ? letter : '?');
    }
  }
  return padded_sector(text);
}

Sector padded_sector(std::string_view text) {
  Sector sector;
  sector.fill('\n');
  text.copy(sector.data(), sector.size());
  return sector;
}

Sector filler_sector(std::string_view path, size_t index) {
  return padded_sector(Text<kSectorBytes>::of("\n# ", path, ", sector ", index));
}

}  // namespace barecount
