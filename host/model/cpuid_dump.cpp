#include "host/model/cpuid_dump.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "host/errors.h"
#include "host/model/features.h"
#include "host/system/files.h"
#include "host/system/strings.h"
#include "kernel/core/base/text.h"

namespace barecount::model {
namespace {

// A core takes under 10 KiB, so this holds a dump of every core of the largest server.
constexpr size_t kMostBytes = 16 << 20;

struct Word {
  std::string text;
  unsigned line;
};

// Only runs of letters and digits matter, so separators, quotes, line ends and wrapping do not.
std::vector<Word> words_of(std::string_view text) {
  std::vector<Word> words;
  for (unsigned line = 1; !text.empty(); ++line) {
    bool in_word = false;
    for (const char letter : take_line(text)) {
      const bool wanted = std::isalnum(static_cast<unsigned char>(letter)) != 0;
      if (wanted && !in_word) words.push_back({"", line});
      if (wanted) words.back().text += to_lower(letter);
      in_word = wanted;
    }
  }
  return words;
}

// Hexadecimal, with at least that many digits: fewer mean that the text was cut.
std::optional<uint32_t> hex_at(const std::vector<Word>& words, size_t index, std::string_view prefix,
                               size_t least_digits) {
  if (index >= words.size()) return std::nullopt;
  const std::string_view text = words[index].text;
  if (!text.starts_with(prefix) || text.size() < prefix.size() + least_digits) return std::nullopt;
  const std::optional<uint64_t> value = parse_digits(text.substr(prefix.size()), 16);
  return value && *value <= UINT32_MAX ? std::optional{static_cast<uint32_t>(*value)} : std::nullopt;
}

// `cpuid -r` prints "0xLEAF 0xSUBLEAF: eax=0xEAX ...", and AIDA64 "CPUID LEAF: EAX-EBX-ECX-EDX [SL SUBLEAF]".
// Old versions of both name no subleaf, and repeat the leaf for each. Leaf 0 begins each core.
std::vector<Cpuid> parse(const std::vector<Word>& words, const std::string& name) {
  const auto is_word = [&](size_t index, std::string_view text) {
    return index < words.size() && words[index].text == text;
  };
  constexpr std::array kRegisters{"eax", "ebx", "ecx", "edx"};
  std::vector<Cpuid> cores(1);
  std::map<uint32_t, uint32_t> repeats;
  for (size_t at = 0; at < words.size(); ++at) {
    const bool is_aida = at > 0 && is_word(at - 1, "cpuid") && !words[at].text.starts_with("0x");
    const std::string_view prefix = is_aida ? "" : "0x";
    const std::optional<uint32_t> leaf = hex_at(words, at, prefix, 8);
    if (!leaf) continue;
    std::optional<uint32_t> subleaf = is_aida ? std::nullopt : hex_at(words, at + 1, prefix, 1);
    size_t next = at + (subleaf ? 2 : 1);
    if (is_aida ? !hex_at(words, next, prefix, 1) : !is_word(next, "eax")) continue;
    std::array<uint32_t, 4> values{};
    for (size_t index = 0; index < values.size(); ++index) {
      const bool is_named = is_aida || is_word(next++, kRegisters[index]);
      const std::optional<uint32_t> value = hex_at(words, next++, prefix, 8);
      if (!is_named || !value) {
        throw InputError{
            fmt::format("{}, line {}: CPUID leaf {:#x} lacks its four registers of 8 digits each", name,
                        words[at].line, *leaf)};
      }
      values[index] = *value;
    }
    if (is_aida && is_word(next, "sl")) subleaf = hex_at(words, next + 1, prefix, 1);
    if (leaf == 0U && cores.back().was_set(0)) {
      cores.emplace_back();
      repeats.clear();
    }
    const uint32_t index = subleaf ? *subleaf : repeats[*leaf]++;
    if (!cores.back().was_set(*leaf, index))
      cores.back().at(*leaf, index) = {values[0], values[1], values[2], values[3]};
    at = next - 1;
  }
  return cores;
}

// A missing leaf would read as zeros, and make this a different CPU.
std::optional<uint32_t> missing_leaf(const Cpuid& cpuid) {
  if (!cpuid.was_set(1)) return 1;
  const Signature signature = cpuid.signature();
  std::vector<uint32_t> needed{7, 0x8000'0001};
  if (signature.is_intel()) needed.insert(needed.end(), {0xA, 0x1A, 0x23});
  if (signature.is_zhaoxin()) needed.push_back(0xA);
  if (signature.is_amd()) needed.push_back(0x8000'0022);
  for (const uint32_t leaf : needed) {
    if (cpuid.has_leaf(leaf) && !cpuid.was_set(leaf)) return leaf;
  }
  const bool has_extended_leaves = signature.is_amd() || has_feature(cpuid, "sse2");
  if (has_extended_leaves && !cpuid.was_set(kExtendedLeaves)) return kExtendedLeaves;
  return std::nullopt;
}

}  // namespace

std::vector<Cpuid> read_cpuid_dump(const std::filesystem::path& path) {
  const std::string name = path.string();
  std::string bytes = read_file(path, kMostBytes);
  std::erase(bytes, '\0');
  std::vector<Cpuid> cores;
  for (const Cpuid& core : parse(words_of(bytes), name)) {
    if (!core.was_set(0))
      throw InputError(fmt::format("{} holds no raw CPUID leaf 0; save the output of `cpuid -1 -r`", name));
    if (const std::optional<uint32_t> leaf = missing_leaf(core)) {
      throw InputError(
          fmt::format("{} lacks CPUID leaf {:#x}; save the whole output of `cpuid -1 -r`", name, *leaf));
    }
    // Leaf 0x1A gives the core's type in the top byte.
    const auto type_of = [](const Cpuid& one) { return one.get(0x1A).eax >> 24; };
    if (std::ranges::count(cores, type_of(core), type_of) == 0) cores.push_back(core);
    if ((core.get(7).edx & kHybrid) == 0 || cores.size() == 2) break;
  }
  return cores;
}

}  // namespace barecount::model
