#include "kernel/core/events/event_list.h"

#include <algorithm>
#include <bit>

#include "kernel/core/events/term.h"

namespace barecount {
namespace {

Failure too_many_events() { return fail("a list may have at most ", Grouped{kMaxEvents}, " events"); }

// The number of events that an item stands for, at least.
Result<uint64_t> check_item(std::string_view item) {
  const ItemText text = TRY(split_difference(item));
  const Term plus = TRY(parse_term(text.plus));
  if (text.minus && (plus.is_many() || TRY(parse_term(*text.minus)).is_many()))
    return fail("a difference or a sum takes two single events, and no pattern or range, unlike ",
                Quoted{item});
  if (without_braces<kMaxLabelBytes>(item).is_cut())
    return fail("an event may have at most ", kMaxLabelBytes, " bytes, unlike ", Quoted{item});
  if (plus.kind != Term::Kind::Range) return uint64_t{1};
  return std::min<uint64_t>(plus.last_code - plus.raw.code, kMaxEvents) + 1;
}

// Calls `add(text, is_made)` for each event of an item. A text that is made here lasts only for the call.
template <class Add>
void for_each_event(std::string_view item, const CoreEvents* events, Add add) {
  const Result<Term> parsed = item.find('{') == std::string_view::npos ? parse_term(item) : fail();
  if (!parsed.ok() || !parsed.value().is_many()) return add(item, false);
  const Term& term = parsed.value();
  const std::string_view modifiers = item.substr(term.name.size());
  if (term.kind == Term::Kind::Range) {
    const size_t prefix = equal_ignoring_case(term.name.substr(1, 2), "0x") ? 3 : 1;
    const auto least_digits = static_cast<unsigned>(std::min<size_t>(term.name.find('-') - prefix, 16));
    for (uint64_t step = 0; step <= std::min<uint64_t>(term.last_code - term.raw.code, kMaxEvents); ++step) {
      const uint64_t code = term.raw.code + step;
      const unsigned digits = std::max(least_digits, (static_cast<unsigned>(std::bit_width(code)) + 3) / 4);
      add(Text<kMaxLabelBytes>::of('r', HexDigits{code, digits}, modifiers), true);
    }
    return;
  }
  bool has_matched = false;
  const auto offer = [&](std::string_view name) {
    if (!matches_pattern(term.name, name)) return;
    has_matched = true;
    modifiers.empty() ? add(name, false) : add(Text<2 * kMaxLabelBytes>::of(name, modifiers), true);
  };
  if (events != nullptr) events->for_each([&](const VendorEvent& event) { offer(event.name); });
  // `all` has these under the vendor's names.
  if (events != nullptr && term.name.find_first_not_of('*') != std::string_view::npos && !is_all(term.name)) {
    for (const PortableName& name : portable_names()) {
      if (events->portable(name.event) != nullptr) offer(name.name);
    }
  }
  if (!has_matched) add(item, false);
}

// A name is the same event with libpfm4's codes after it as without them.
std::string_view identity_of(std::string_view item) {
  const size_t brace = item.find('{');
  const bool has_codes = brace != std::string_view::npos && item.find('}') == item.size() - 1 &&
                         !item.substr(brace).starts_with("{*=");
  return has_codes ? item.substr(0, brace) : item;
}

// The items in their order, with a hash table to find those that come twice.
struct DistinctItems {
  std::span<std::string_view> items;
  std::span<uint16_t> slots;  // An item's position plus one. More than the items, and a power of two.
  size_t size = 0;

  uint16_t& slot_for(std::string_view item) const {
    const std::string_view identity = identity_of(item);
    uint32_t hash = 0x811C'9DC5;  // FNV-1a
    for (const char letter : identity) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100'0193;
    for (;; ++hash) {
      uint16_t& slot = slots[hash & (slots.size() - 1)];
      if (slot == 0 || identity_of(items[slot - 1U]) == identity) return slot;
    }
  }

  Status add(std::string_view item, Arena* copy_to) {
    uint16_t& slot = slot_for(item);
    if (slot != 0) return Done{};
    if (size == items.size()) return too_many_events();
    if (copy_to != nullptr) {
      const std::span<char> copy = TRY(copy_to->take<char>(item.size()));
      std::ranges::copy(item, copy.begin());
      item = {copy.data(), copy.size()};
    }
    items[size++] = item;
    slot = static_cast<uint16_t>(size);
    return Done{};
  }
};

}  // namespace

bool matches_pattern(std::string_view pattern, std::string_view name) {
  if (is_all(pattern)) return true;
  size_t at = 0, next = 0;
  std::optional<std::pair<size_t, size_t>> star;  // Where to go on if the letters after the last * fail.
  while (at < name.size()) {
    if (next < pattern.size() && pattern[next] == '*') {
      star = {++next, at};
    } else if (next < pattern.size() &&
               (pattern[next] == '?' || folded_letter(pattern[next]) == folded_letter(name[at]))) {
      ++next;
      ++at;
    } else if (star) {
      next = star->first;
      at = ++star->second;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', next) == std::string_view::npos;
}

Status check_event_list(std::string_view list) {
  uint64_t events = 0;
  while (!list.empty()) {
    if (const std::string_view item = take_item(list); !item.empty()) events += TRY(check_item(item));
    if (events > kMaxEvents) return too_many_events();
  }
  if (events == 0) return fail("the list of events is empty");
  return Done{};
}

Result<std::span<const std::string_view>> expand_event_lists(std::span<const std::string_view> lists,
                                                             const CoreEvents* events, Arena& arena) {
  const auto for_all = [&](auto add) {
    for (std::string_view list : lists) {
      while (!list.empty()) {
        if (const std::string_view item = take_item(list); !item.empty()) for_each_event(item, events, add);
      }
    }
  };
  size_t most = 0;
  for_all([&](std::string_view, bool) { most = std::min(most + 1, kMaxEvents); });
  DistinctItems distinct{TRY(arena.take<std::string_view>(most)),
                         TRY(arena.take<uint16_t>(2 * std::bit_ceil(most)))};
  Reason why_not;
  for_all([&](std::string_view item, bool is_made) {
    if (why_not.empty()) why_not.write(distinct.add(item, is_made ? &arena : nullptr).reason());
  });
  if (!why_not.empty()) return Failure{why_not};
  return std::span<const std::string_view>{distinct.items.first(distinct.size)};
}

}  // namespace barecount
