#include "host/model/cpuid_dump.h"

#include <fmt/core.h>

#include <algorithm>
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

// `0x` and at least that many digits: fewer mean that the text was cut.
std::optional<uint32_t> hex_at(const std::vector<Word>& words, size_t index, size_t least_digits) {
  if (index >= words.size()) return std::nullopt;
  const std::string& text = words[index].text;
  if (!text.starts_with("0x") || text.size() < 2 + least_digits) return std::nullopt;
  const std::optional<uint64_t> value = parse_number(text);
  return value && *value <= UINT32_MAX ? std::optional{static_cast<uint32_t>(*value)} : std::nullopt;
}

std::optional<CpuidLeaf> registers_at(const std::vector<Word>& words, size_t index) {
  CpuidLeaf leaf;
  for (const auto& [name, target] :
       {std::pair{"eax", &leaf.eax}, {"ebx", &leaf.ebx}, {"ecx", &leaf.ecx}, {"edx", &leaf.edx}}) {
    const std::optional<uint32_t> value = hex_at(words, index + 1, 8);
    if (!value || words[index].text != name) return std::nullopt;
    *target = *value;
    index += 2;
  }
  return leaf;
}

InputError cut_leaf(const std::string& name, unsigned line, uint32_t leaf) {
  return InputError{fmt::format("{}, line {}: CPUID leaf {:#x} lacks its four registers of 8 digits each",
                                name, line, leaf)};
}

// An entry is a leaf, a subleaf (which old versions of cpuid leave out), and four registers.
Cpuid parse(const std::vector<Word>& words, const std::string& name) {
  Cpuid cpuid;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::optional<uint32_t> leaf = hex_at(words, i, 8);
    if (!leaf) continue;
    const std::optional<uint32_t> subleaf = hex_at(words, i + 1, 1);
    const size_t first_register = i + (subleaf ? 2 : 1);
    const std::optional<CpuidLeaf> registers = registers_at(words, first_register);
    if (!registers) {
      if (first_register >= words.size() || words[first_register].text != "eax") continue;
      throw cut_leaf(name, words[i].line, *leaf);
    }
    if (leaf == 0U && cpuid.was_set(0)) break;
    if (!cpuid.was_set(*leaf, subleaf.value_or(0))) cpuid.at(*leaf, subleaf.value_or(0)) = *registers;
    i = first_register + 7;
  }
  return cpuid;
}

// "CPUID LEAF: EAX-EBX-ECX-EDX [SL NN]". Old dumps name no subleaf, and repeat the leaf for each.
Cpuid parse_aida(const std::vector<Word>& words, const std::string& name) {
  const auto digits_at = [&](size_t index) {
    return index < words.size() ? parse_digits(words[index].text, 16) : std::nullopt;
  };
  const auto is_register = [&](size_t index) { return digits_at(index) && words[index].text.size() == 8; };
  const auto value_at = [&](size_t index) { return static_cast<uint32_t>(*digits_at(index)); };
  Cpuid cpuid;
  std::map<uint32_t, uint32_t> repeats;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i].text != "cpuid" || !is_register(i + 1) || !digits_at(i + 2)) continue;
    const uint32_t leaf = value_at(i + 1);
    if (!is_register(i + 2) || !is_register(i + 3) || !is_register(i + 4) || !is_register(i + 5))
      throw cut_leaf(name, words[i].line, leaf);
    if (leaf == 0 && cpuid.was_set(0)) break;
    const bool names_subleaf = digits_at(i + 7) && words[i + 6].text == "sl";
    const uint32_t subleaf = names_subleaf ? value_at(i + 7) : repeats[leaf]++;
    if (!cpuid.was_set(leaf, subleaf))
      cpuid.at(leaf, subleaf) = {value_at(i + 2), value_at(i + 3), value_at(i + 4), value_at(i + 5)};
  }
  return cpuid;
}

// A missing leaf would read as zeros, and make this a different CPU.
std::optional<uint32_t> missing_leaf(const Cpuid& cpuid) {
  if (!cpuid.was_set(1)) return 1;
  const Signature signature = cpuid.signature();
  std::vector<uint32_t> needed{7, 0x8000'0001};
  if (signature.is_intel()) needed.insert(needed.end(), {0xA, 0x1A, 0x23});
  if (signature.is_amd()) needed.push_back(0x8000'0022);
  for (const uint32_t leaf : needed) {
    if (cpuid.has_leaf(leaf) && !cpuid.was_set(leaf)) return leaf;
  }
  const bool has_extended_leaves = signature.is_amd() || has_feature(cpuid, "sse2");
  if (has_extended_leaves && !cpuid.was_set(kExtendedLeaves)) return kExtendedLeaves;
  return std::nullopt;
}

}  // namespace

Cpuid read_cpuid_dump(const std::filesystem::path& path) {
  const std::string name = path.string();
  std::string bytes = read_file(path, kMostBytes);
  std::erase(bytes, '\0');
  const std::vector<Word> words = words_of(bytes);
  Cpuid cpuid = parse(words, name);
  if (!cpuid.was_set(0)) cpuid = parse_aida(words, name);
  if (!cpuid.was_set(0)) {
    throw InputError(fmt::format("{} holds no raw CPUID leaf 0; save the output of `cpuid -1 -r`", name));
  }
  if (const std::optional<uint32_t> leaf = missing_leaf(cpuid)) {
    throw InputError(
        fmt::format("{} lacks CPUID leaf {:#x}; save the whole output of `cpuid -1 -r`", name, *leaf));
  }
  return cpuid;
}

}  // namespace barecount::model
