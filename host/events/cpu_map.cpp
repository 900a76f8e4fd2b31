#include "host/events/cpu_map.h"

#include <regex.h>

#include <memory>

#include "host/system/strings.h"
#include "kernel/core/events/term.h"

namespace barecount {
namespace {

constexpr size_t kMaxMapBytes = size_t{1} << 20, kMaxMapRows = 1000;

// A repeat inside a repeat can take regcomp all of memory, and no map has either.
bool is_plain_pattern(std::string_view pattern) {
  constexpr std::string_view kSigns = "()|[]:+*?.-";
  const auto is_allowed = [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || kSigns.find(letter) != kSigns.npos;
  };
  const auto repeats =
      std::ranges::count_if(pattern, [](char c) { return c == '+' || c == '*' || c == '?'; });
  return !pattern.empty() && pattern.size() <= 200 && repeats <= 4 &&
         std::ranges::all_of(pattern, is_allowed);
}

// VENDOR-FAMILY-PATTERN. The family is decimal. The pattern is a regular expression for the hexadecimal
// MODEL, or for MODEL-STEPPING. Linux's tools/perf/arch/x86/util/header.c.
Result<std::vector<event_file::StoredCpu>> matching_cpus(std::string_view identifier) {
  std::string_view pattern = identifier;
  const std::string_view vendor = take_until(pattern, "-");
  const uint64_t family = parse_digits(take_until(pattern, "-"), 10).value_or(UINT64_MAX);
  const Maker maker = maker_of(vendor);
  regex_t expression;
  if (maker == Maker::Other || family > UINT8_MAX || !is_plain_pattern(pattern) ||
      regcomp(&expression, as_string("^(", pattern, ")$").c_str(), REG_EXTENDED | REG_ICASE | REG_NOSUB) !=
          0) {
    return fail(Quoted{identifier}, " is not an x86 CPU, such as GenuineIntel-6-5E");
  }
  const std::unique_ptr<regex_t, void (*)(regex_t*)> freed{&expression, regfree};
  const auto matches = [&](const auto&... parts) {
    return regexec(&expression, as_string(parts...).c_str(), 0, nullptr, 0) == 0;
  };
  const bool has_stepping = pattern.find('-') != pattern.npos;
  std::vector<event_file::StoredCpu> cpus;
  for (unsigned model = 0; model <= UINT8_MAX; ++model) {
    const HexDigits digits{model, model < 16 ? 1U : 2U};
    uint64_t steppings = matches(digits) || (model < 16 && matches('0', digits)) ? UINT16_MAX : 0;
    for (unsigned stepping = 0; has_stepping && stepping < 16; ++stepping)
      steppings |= matches(digits, '-', HexDigits{stepping, 1}) ? bit(stepping) : 0;
    if (steppings == 0) continue;
    cpus.push_back({maker, static_cast<uint8_t>(family), static_cast<uint8_t>(model),
                    static_cast<uint16_t>(steppings), 0, 0, 0});
  }
  return cpus;
}

std::string_view take_cell(std::string_view& line) {
  const std::string_view cell = trim(take_until(line, ","));
  return cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"') ? cell.substr(1, cell.size() - 2)
                                                                          : cell;
}

// Family-model, Version, Filename and EventType, and in perfmon Core Type and Native Model ID.
Status add_map_row(std::string_view line, std::vector<CpuMapRow>& rows) {
  const std::string_view identifier = take_cell(line);
  if (equal_ignoring_case(identifier, "Family-model") ||
      (identifier.empty() && line.find_first_not_of(',') == line.npos))
    return Done{};
  take_cell(line);
  const std::string_view source = take_cell(line), type = take_cell(line);
  if (source.empty() || type.empty()) return fail("a row is Family-model,Version,Filename,EventType");
  if (!equal_ignoring_case(type, "core") && !equal_ignoring_case(type, "hybridcore")) return Done{};
  std::array<uint8_t, 2> kind{};  // The core type and the native model.
  for (uint8_t& number : kind) {
    const std::string_view cell = take_cell(line);
    const uint64_t value = cell.empty() ? 0 : parse_number(cell).value_or(UINT64_MAX);
    if (value > UINT8_MAX) return fail(Quoted{cell}, " is not a core type or a native model, such as 0x20");
    number = static_cast<uint8_t>(value);
  }
  if (rows.size() == kMaxMapRows)
    return fail("a map may have at most ", Grouped{kMaxMapRows}, " rows for cores");
  CpuMapRow row{TRY(matching_cpus(identifier)), std::string{source.substr(source.starts_with('/') ? 1 : 0)}};
  for (event_file::StoredCpu& cpu : row.cpus) {
    cpu.core_type = kind[0];
    // Only E-cores come in two kinds in one CPU.
    cpu.native_model = kind[0] == kIntelAtom ? kind[1] : 0;
  }
  rows.push_back(std::move(row));
  return Done{};
}

}  // namespace

std::vector<CpuMapRow> read_cpu_map(const Path& file) {
  const std::string text = decode_text(read_file(file, kMaxMapBytes), file.native());
  std::vector<CpuMapRow> rows;
  std::string_view rest = text;
  for (unsigned number = 1; !rest.empty(); ++number) {
    const std::string_view line = trim(take_line(rest));
    if (line.starts_with('#')) continue;
    value_or_refuse(add_map_row(line, rows), as_string(file.string(), ", line ", number, ": "));
  }
  return rows;
}

}  // namespace barecount
