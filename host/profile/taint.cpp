#include "host/profile/taint.h"

#include <filesystem>
#include <map>
#include <set>

#include "host/profile/decoded.h"

namespace barecount::profile {
namespace {

// A whole register, or the memory at a distance from one.
struct Location {
  ZydisRegister name = ZYDIS_REGISTER_NONE;
  std::optional<int64_t> displacement = {};

  static Location of(ZydisRegister part) {
    const ZydisRegisterClass kind = ZydisRegisterGetClass(part);
    if (kind == ZYDIS_REGCLASS_FLAGS) return {ZYDIS_REGISTER_RFLAGS};
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    return {whole != ZYDIS_REGISTER_NONE ? whole : part};
  }

  bool is_register_in(std::initializer_list<ZydisRegister> names) const {
    return !displacement && std::ranges::count(names, name) != 0;
  }
  bool holds_result() const {
    return is_register_in({ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_ZMM0});
  }
  bool holds_argument() const {
    return holds_result() || is_register_in({ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RCX,
                                             ZYDIS_REGISTER_R8, ZYDIS_REGISTER_R9, ZYDIS_REGISTER_ZMM1});
  }

  auto operator<=>(const Location&) const = default;  // NOLINT(modernize-use-nullptr): the implied 0.
};

// A global, or a place in the function's frame.
std::optional<Location> variable_of(const ZydisDecodedOperand& operand, const Site& site) {
  const auto& memory = operand.mem;
  if (memory.type != ZYDIS_MEMOP_TYPE_MEM || memory.index != ZYDIS_REGISTER_NONE ||
      operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
    return std::nullopt;
  if (memory.base == ZYDIS_REGISTER_RIP)
    return Location{ZYDIS_REGISTER_NONE,
                    static_cast<int64_t>(site.following().address()) + memory.disp.value};
  const Location base = Location::of(memory.base);
  if (!base.is_register_in({ZYDIS_REGISTER_NONE, ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_RBP}))
    return std::nullopt;
  return Location{base.name, memory.disp.value};
}

// As `xor eax, eax`, whose result does not depend on EAX.
bool cancels_its_operands(const Decoded& decoded) {
  const std::string_view mnemonic = ZydisMnemonicGetString(decoded.mnemonic);
  if (mnemonic != "sub" && mnemonic != "sbb" && mnemonic.find("xor") == std::string_view::npos) return false;
  const auto sources = decoded.operands().first(decoded.operand_count_visible).last(2);
  return sources[0].type == ZYDIS_OPERAND_TYPE_REGISTER && sources[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
         sources[0].reg.value == sources[1].reg.value;
}

struct Accesses {
  explicit Accesses(const Site& site) {
    const Decoded decoded = Decoded::of(site.code, site.width).value();
    if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP) return;
    const bool cancels = cancels_its_operands(decoded);
    for (const ZydisDecodedOperand& operand : decoded.operands()) {
      std::optional<Location> location;
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) location = Location::of(operand.reg.value);
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
        location = variable_of(operand, site);
        if (!location) read.insert({Location::of(operand.mem.base), Location::of(operand.mem.index)});
      }
      if (!location) continue;
      const bool is_cancelled = cancels && operand.visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN;
      if (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ && !is_cancelled) read.insert(*location);
      if (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) written.insert(*location);
    }
    // Most leaves ignore ECX, so compilers leave anything in it.
    if (decoded.mnemonic == ZYDIS_MNEMONIC_CPUID) read.erase(Location{ZYDIS_REGISTER_RCX});
    // PUSH and its kin move the stack pointer by the same amount, whatever they store.
    written.erase(Location{ZYDIS_REGISTER_RSP});
  }

  std::set<Location> read, written;
};

// RDTSCP's ECX and RDRAND's carry flag are as good as constant.
std::set<Location> varying_results(const Site& site) {
  const std::string_view mnemonic = site.instruction ? site.instruction->mnemonic : "";
  if (mnemonic == "rdtsc" || mnemonic == "rdtscp") return {{ZYDIS_REGISTER_RAX}, {ZYDIS_REGISTER_RDX}};
  if (mnemonic != "rdrand" && mnemonic != "rdseed") return {};
  return {Location::of(Decoded::of(site.code, site.width).value().operands()[0].reg.value)};
}

class TaintSearch {
 public:
  TaintSearch(std::span<const Site> sites, bool is_whole_program)
      : sites_(sites), is_whole_program_(is_whole_program) {}

  std::optional<size_t> find_use(const Site& source) {
    for (const Location& result : varying_results(source)) pass_on(source, result);
    while (!waiting_.empty()) {
      const auto [index, location] = waiting_.back();
      waiting_.pop_back();
      // So many variables at once would make the search quadratic. To expect nothing is the safe side.
      if (seen_.size() > kMostTaintsPerSite * sites_.size() || uses(sites_[index], location)) return index;
    }
    return std::nullopt;
  }

 private:
  static constexpr size_t kMostTaintsPerSite = 32;
  using Taint = std::pair<size_t, Location>;  // Before the site of that index.

  void reach(CodeAddress place, const Location& location) {
    if (indices_.empty()) {
      for (size_t index = 0; index < sites_.size(); ++index)
        indices_.emplace(sites_[index].place.bits(), index);
    }
    for (auto [found, end] = indices_.equal_range(place.bits()); found != end; ++found) {
      if (seen_.emplace(found->second, location).second) waiting_.emplace_back(found->second, location);
    }
  }

  void pass_on(const Site& site, const Location& location) {
    for (const Edge& edge : site.edges) reach(edge.to, location);
  }

  // If it does not, the taint goes on.
  bool uses(const Site& site, const Location& location) {
    using enum Instruction::Branch;
    if (!site.instruction) return false;
    const Instruction::Branch branch = site.instruction->branch;
    if (branch == Far || branch == Return) {
      if (branch == Far ? !location.is_register_in({ZYDIS_REGISTER_RAX}) : location.holds_result())
        pass_on(site, location);
      return false;
    }
    const Accesses accesses{site};
    const bool is_read = accesses.read.contains(location);
    if (is_read && (branch != None || (is_whole_program_ && site.instruction->stores))) return true;
    if (branch == Call) {
      if (location.holds_argument()) pass_on(site, location);
      // GCC leaves a value in any register that it knows the function to keep.
      if (!location.holds_result()) reach(site.following(), location);
      return false;
    }
    if (!accesses.written.contains(location)) pass_on(site, location);
    if (is_read) {
      for (const Location& written : accesses.written) pass_on(site, written);
    }
    return false;
  }

  std::span<const Site> sites_;
  bool is_whole_program_;
  std::multimap<uint64_t, size_t> indices_;  // By place. A snippet has each place in two regions.
  std::set<Taint> seen_;
  std::vector<Taint> waiting_;
};

// glibc's loader times itself in every run, and uses the result only for LD_DEBUG=statistics.
bool is_loader(const CodeFields& file) {
  const std::string name = std::filesystem::path{file.path}.filename();
  return file.number != 0 && (name.starts_with("ld-") || name.starts_with("ld.so"));
}

}  // namespace

std::optional<TaintedUse> find_tainted_use(const ReferenceRecord& reference, std::span<const Site> sites) {
  std::set<uint16_t> loaders;
  for (const CodeFields& file : reference.files) {
    if (is_loader(file)) loaders.insert(file.number);
  }
  TaintSearch search{sites, reference.region == kWholeProgram};
  for (size_t source = 0; source < sites.size(); ++source) {
    if (loaders.contains(sites[source].place.file())) continue;
    if (const std::optional<size_t> use = search.find_use(sites[source])) return TaintedUse{source, *use};
  }
  return std::nullopt;
}

}  // namespace barecount::profile
