#include "host/image/sbat.h"

#include <vector>

#include "host/system/strings.h"
#include "kernel/machine/platform/pe_file.h"

namespace barecount {
namespace {

std::string_view before_nul(std::string_view text) { return text.substr(0, text.find('\0')); }

// A name of more than eight letters is "/OFFSET" in the string table, which follows the symbols.
std::string_view name_of_section(const PeFile& pe, const PeSection& section) {
  constexpr uint64_t kSymbolBytes = 18;
  const std::string_view name = before_nul({section.name.data(), section.name.size()});
  const auto offset = name.starts_with('/') ? parse_digits(name.substr(1), 10) : std::nullopt;
  if (!offset) return name;
  const uint64_t place =
      pe.header.pointer_to_symbol_table + kSymbolBytes * pe.header.number_of_symbols + *offset;
  return before_nul(as_text(pe.bytes).substr(std::min<uint64_t>(place, pe.bytes.size())));
}

std::optional<std::string_view> section_in(std::string_view file, std::string_view name) {
  const std::optional<PeFile> pe = PeFile::open(as_bytes(file));
  for (unsigned index = 0; pe && index < pe->header.number_of_sections; ++index) {
    const auto section = read_at<PeSection>(pe->bytes, pe->section_offset(index));
    if (!section || name_of_section(*pe, *section) != name) continue;
    return as_text(
        slice(pe->bytes, section->pointer_to_raw_data, section->size_of_raw_data).value_or(Bytes{}));
  }
  return std::nullopt;
}

struct SbatRow {
  std::string_view component;
  uint64_t generation = 0;
  std::string_view date;  // Only in the first row of a level.
};

std::vector<SbatRow> sbat_rows(std::string_view text) {
  std::vector<SbatRow> rows;
  for (text = before_nul(text); !text.empty();) {
    std::string_view line = take_line(text);
    if (line.empty()) continue;
    rows.push_back(
        {take_until(line, ","), parse_digits(take_until(line, ","), 10).value_or(0), take_until(line, ",")});
  }
  return rows;
}

std::vector<SbatRow> components_of(std::string_view application) {
  return sbat_rows(section_in(application, ".sbat").value_or(""));
}

}  // namespace

// preserve_sbat_uefi_variable: only the first row counts, and never the generations below it.
bool SbatLevel::replaces(const SbatLevel& current) const {
  if (!current.text_.starts_with("sbat,") || text_.empty()) return true;
  const SbatRow ours = sbat_rows(text_).at(0), theirs = sbat_rows(current.text_).at(0);
  return ours.generation >= theirs.generation && ours.date > theirs.date;
}

std::optional<std::string> SbatLevel::revoked_in(std::string_view application) const {
  const std::vector<SbatRow> least = sbat_rows(text_);
  for (const SbatRow& stated : components_of(application)) {
    const auto found = std::ranges::find(least, stated.component, &SbatRow::component);
    if (found != least.end() && stated.generation < found->generation)
      return as_string(stated.component, ',', stated.generation);
  }
  return std::nullopt;
}

std::string SbatLevel::description() const {
  std::string date, generations;
  for (const SbatRow& row : sbat_rows(text_)) {
    if (row.component == "sbat") date = row.date;
    if (row.component != "sbat" || row.generation != 1)
      generations += as_string(generations.empty() ? "" : " ", row.component, ',', row.generation);
  }
  return date + wrap_if_nonempty(" (", generations, ")");
}

std::optional<ShimLevels> levels_of(std::string_view shim) {
  const std::optional<std::string_view> section = section_in(shim, ".sbatlevel");
  if (!section) {
    // The section came with shim 15.7, which is generation 3. These are the levels of 15.6.
    if (!SbatLevel{"shim,3"}.revoked_in(shim) && !components_of(shim).empty()) return std::nullopt;
    return ShimLevels{SbatLevel{"sbat,1,2021030218\n"}, SbatLevel{"sbat,1,2022052400\nshim,2\ngrub,2\n"}};
  }
  struct Header {
    uint32_t format, automatic, latest;  // The two offsets count from the end of `format`.
  };
  const std::optional<Header> header = read_at<Header>(as_bytes(*section), 0);
  if (!header || header->format != 0) return std::nullopt;
  const auto text_at = [&](uint64_t offset) {
    return section->substr(std::min<uint64_t>(sizeof header->format + offset, section->size()));
  };
  const std::string_view automatic = text_at(header->automatic), latest = text_at(header->latest);
  if (!automatic.starts_with("sbat,") || !latest.starts_with("sbat,")) return std::nullopt;
  return ShimLevels{SbatLevel{automatic}, SbatLevel{latest}};
}

bool is_shim(std::string_view file) { return section_in(file, ".vendor_cert").has_value(); }

}  // namespace barecount
