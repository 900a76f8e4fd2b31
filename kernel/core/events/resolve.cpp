#include "kernel/core/events/resolve.h"

#include "kernel/core/cpu/bits.h"
#include "kernel/core/events/tables.h"

namespace barecount {
namespace {

constexpr std::string_view kBorrowed = "was looked up in libpfm4's table for another CPU with the same core";

Uarch step(Uarch uarch, int by) { return static_cast<Uarch>(static_cast<int>(uarch) + by); }

// The closest later core of the same lineage that passes `has`, or else the closest earlier one.
template <class Predicate>
std::optional<Uarch> first_relative(Uarch uarch, Predicate has) {
  for (const int direction : {1, -1}) {
    for (Uarch other = step(uarch, direction); lineage_of(uarch).has(other); other = step(other, direction)) {
      if (has(other)) return other;
    }
  }
  return std::nullopt;
}

// For Intel's other lineages.
template <class Predicate>
std::optional<Uarch> first_big_core(Uarch uarch, Predicate has) {
  if (!UarchRange{Uarch::Bonnell, Uarch::NetBurst}.has(uarch)) return std::nullopt;
  return first_relative(Uarch::CoreDuo, has);
}

CounterEvent described(CounterEvent event, const TableEntry& entry) {
  event.meaning = entry.event;
  event.caveat = entry.nature.caveat;
  event.speculative = entry.nature.work == Work::Speculative;
  return event;
}

class Resolver {
 public:
  Resolver(const CpuIdentity& cpu, const CodeRules& rules) : cpu_(cpu), rules_(rules) {}

  Result<CounterEvent> resolve(std::string_view text) const {
    const Term term = TRY(parse_term(text));
    if (term.only_on != CoreType::Uniform && term.only_on != cpu_.core_type) {
      return fail(Quoted{text}, " is for the ", term.only_on == CoreType::Efficient ? "E" : "P",
                  "-cores of a hybrid CPU, and this core is not one: write cpu/ for any core");
    }
    CounterEvent event = TRY(find(term));
    event.rings = term.rings;
    return event;
  }

 private:
  Result<CounterEvent> find(const Term& term) const {
    switch (term.kind) {
      case Term::Kind::Portable: return portable(about(term.portable));
      case Term::Kind::Raw: return raw(term.raw);
      case Term::Kind::Native: return native(term);
      case Term::Kind::PerfCache:
        return fail("barecount has no code for perf's ", Quoted{term.name}, " on ", the_cpu(cpu_),
                    ": use a native name or a raw code; the nearest portable events are cache-references, "
                    "cache-misses, l1d-replacements and dtlb-walks");
      case Term::Kind::Unknown: break;
    }
    return fail("unknown event ", Quoted{term.name});
  }

  Result<CounterEvent> portable(const PortableName& name) const {
    const TableEntry* entry = find_entry(cpu_.uarch, name.event);
    if (entry == nullptr) return lacks(name);
    return described(TRY(rules_.fit({.code = entry->code, .tagger = entry->tagger})), *entry);
  }

  Result<CounterEvent> raw(const RawCode& code) const {
    CounterEvent event = TRY(rules_.fit(code));
    if (code.counter) {
      event.counters &= bit(*code.counter);
      if (event.counters == 0)
        return fail(the_cpu(cpu_), " cannot count this event on counter ", *code.counter);
    }
    const TableEntry* entry = find_entry(cpu_.uarch, event.code);
    return entry != nullptr ? described(event, *entry) : event;
  }

  Result<CounterEvent> native(const Term& term) const {
    const std::string_view value = native_value(term.native_codes, cpu_.native.name);
    if (value.empty()) return lacks_native(term);
    const auto code = parse_number(value);
    if (!code) {
      return fail(
          "on ", the_cpu(cpu_), ", ", Quoted{term.name},
          " needs a second register or a tagging event, which barecount does not set for native names");
    }
    CounterEvent event = TRY(raw({.code = *code}));
    if (cpu_.native.borrowed && !event.meaning) event.caveat = kBorrowed;
    return event;
  }

  Failure lacks(const PortableName& name) const {
    Reason reason;
    if (cpu_.microarchitecture.empty()) {
      print(reason, "no event table knows this CPU (", cpu_.vendor, " family ", Hex{cpu_.family}, ", model ",
            Hex{cpu_.model}, "), so give ", name.name, " as a raw code");
    } else if (!is_surveyed(cpu_.uarch, name.event)) {
      print(reason, "barecount knows no ", name.noun, " event for ", the_cpu(cpu_), ": give a raw code");
    } else {
      print(reason, the_cpu(cpu_), " has no ", name.noun, " event");
    }
    const auto has_it = [&](Uarch other) { return find_entry(other, name.event) != nullptr; };
    if (const auto relative = first_relative(cpu_.uarch, has_it)) {
      const std::string_view verb = !is_surveyed(cpu_.uarch, name.event) ? " has one"
                                    : *relative > cpu_.uarch             ? " added one"
                                                                         : " had one";
      print(reason, "; the ", name_of(*relative), verb);
    } else if (const auto cousin = first_big_core(cpu_.uarch, has_it)) {
      print(reason, "; the ", name_of(*cousin), " has one");
    } else if (is_surveyed(cpu_.uarch, name.event)) {
      print(reason, "; nor has any of its relatives");
    }
    for (const Portable other : name.nearest) {
      if (find_entry(cpu_.uarch, other) == nullptr) continue;
      print(reason, "; the nearest event that it has is ", about(other).name);
      break;
    }
    return {reason};
  }

  Failure lacks_native(const Term& term) const {
    Reason reason = Reason::of("libpfm4 lists no ", Quoted{term.name}, " for ", the_cpu(cpu_));
    std::optional<uint64_t> code;
    const auto has_it = [&](Uarch other) {
      for (const KnownCpu& known : known_cpus()) {
        const std::string_view value =
            known.uarch == other ? native_value(term.native_codes, known.native.name) : "";
        code = parse_number(value);
        if (!value.empty()) return true;
      }
      return false;
    };
    std::optional<Uarch> relative = first_relative(cpu_.uarch, has_it);
    for (Uarch other = Uarch::P6; !relative && other <= Uarch::Zen5; other = step(other, 1)) {
      if (other != cpu_.uarch && has_it(other)) relative = other;
    }
    if (relative) print(reason, "; the ", name_of(*relative), " has it");
    const TableEntry* there = relative && code ? find_entry(*relative, *code) : nullptr;
    if (there != nullptr && find_entry(cpu_.uarch, there->event) != nullptr) {
      print(reason, "; the nearest event here is ", about(there->event).name);
    } else {
      print(reason, "; use a portable name or a raw code");
    }
    return {reason};
  }

  const CpuIdentity& cpu_;
  const CodeRules& rules_;
};

}  // namespace

Text<32> the_cpu(const CpuIdentity& cpu) {
  return cpu.microarchitecture.empty() ? Text<32>::of("this CPU")
                                       : Text<32>::of("the ", cpu.microarchitecture);
}

Result<ResolvedEvent> resolve_item(const CpuIdentity& cpu, const CodeRules& rules, std::string_view item) {
  const Resolver resolver{cpu, rules};
  const ItemText text = TRY(split_difference(item));
  ResolvedEvent event{TRY(resolver.resolve(text.plus)), std::nullopt};
  if (text.minus) event.minus = TRY(resolver.resolve(*text.minus));
  return event;
}

}  // namespace barecount
