#include "kernel/core/events/resolve.h"

#include "kernel/core/cpu/bits.h"
#include "kernel/core/events/tables.h"

namespace barecount {
namespace {

constexpr std::string_view kBorrowed = "was looked up in libpfm4's table for another CPU with the same core";

// The closest later core of the same lineage that passes `has`, or else the closest earlier one.
template <class Predicate>
std::optional<Uarch> first_relative(Uarch uarch, Predicate has) {
  std::optional<Uarch> earlier;
  for (const CoreDesign& core : kCores) {
    if (core.lineage != design_of(uarch).lineage || core.uarch == uarch || !has(core.uarch)) continue;
    if (core.uarch > uarch) return core.uarch;
    earlier = core.uarch;
  }
  return earlier;
}

CounterEvent described(CounterEvent event, const TableEntry& entry) {
  event.meaning = entry.event;
  event.caveat = entry.nature.caveat;
  event.speculative = entry.nature.kind == EventClass::Speculative;
  return event;
}

class EventResolver {
 public:
  EventResolver(const CpuIdentity& cpu, const CodeRules& rules) : cpu_(cpu), rules_(rules) {}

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
    } else if (const auto cousin = first_relative(Uarch::CoreDuo, has_it);
               cousin && (since(Uarch::Bonnell) | Uarch::NetBurst).has(cpu_.uarch)) {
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
    const auto value_on = [&](Uarch other) {
      std::string_view value;
      for (const KnownCpu& known : known_cpus()) {
        if (known.uarch == other && value.empty()) value = native_value(term.native_codes, known.native.name);
      }
      return value;
    };
    const auto has_it = [&](Uarch other) { return !value_on(other).empty(); };
    std::optional<Uarch> relative = first_relative(cpu_.uarch, has_it);
    for (const CoreDesign& core : kCores) {
      if (!relative && core.uarch != cpu_.uarch && has_it(core.uarch)) relative = core.uarch;
    }
    if (relative) print(reason, "; the ", name_of(*relative), " has it");
    const auto code = relative ? parse_number(value_on(*relative)) : std::nullopt;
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
  const EventResolver resolver{cpu, rules};
  const ItemText text = TRY(split_difference(item));
  ResolvedEvent event{TRY(resolver.resolve(text.plus)), std::nullopt};
  if (text.minus) event.minus = TRY(resolver.resolve(*text.minus));
  return event;
}

}  // namespace barecount
