#include "kernel/core/program/notes.h"

#include <elf.h>

#include "kernel/core/base/ranges.h"

namespace barecount {
namespace {

constexpr std::string_view kOwner{"barecount\0", 10};

enum Type : uint32_t {
  kExpected = 1,
  kSummary,
  kParameter,
  kLeast,
  kMost,
  kExpectedForEach,
  kNeeds,
  kCopies = kCopiesNote
};

// A number, then a text.
struct Note {
  uint32_t type;
  Bytes content;

  uint64_t number() const { return *read_at<uint64_t>(content, 0); }
  std::string_view text() const { return as_text(content.subspan(sizeof(uint64_t))); }
};

// Removes and returns the next note of ours, passing over those of other owners.
std::optional<Note> take_note(Bytes& notes) {
  while (const auto header = read_at<Elf32_Nhdr>(notes, 0)) {
    const uint64_t content_offset = sizeof(Elf32_Nhdr) + round_up(header->n_namesz, 4);
    const auto owner = slice(notes, sizeof(Elf32_Nhdr), header->n_namesz);
    const auto content = slice(notes, content_offset, header->n_descsz);
    if (!owner || !content) break;
    const uint64_t next = std::min<uint64_t>(content_offset + round_up(header->n_descsz, 4), notes.size());
    notes = notes.subspan(static_cast<size_t>(next));
    if (as_text(*owner) == kOwner && content->size() >= sizeof(uint64_t))
      return Note{header->n_type, *content};
  }
  return std::nullopt;
}

std::optional<Note> find_note(Bytes notes, Type type, std::optional<std::string_view> text = {}) {
  while (const auto note = take_note(notes)) {
    if (note->type == type && (!text || equal_ignoring_case(note->text(), *text))) return note;
  }
  return std::nullopt;
}

std::string_view find_text(Bytes notes, Type type) {
  const auto note = find_note(notes, type);
  return note ? note->text() : std::string_view{};
}

}  // namespace

Notes::Notes(Bytes segment) : segment_(segment) {
  const auto note = find_note(segment_, kCopies);
  if (note && note->number() - 1 < uint64_t{1} << 52) copies_ = note->number();
}

bool Notes::empty() const {
  Bytes rest = segment_;
  return !take_note(rest);
}

std::optional<uint64_t> Notes::expected(std::string_view event) const {
  const auto fixed = find_note(segment_, kExpected, event);
  if (!fixed) return std::nullopt;
  const auto each = find_note(segment_, kExpectedForEach, event);
  const auto size = each ? parameter() : std::nullopt;
  return fixed->number() + (size ? each->number() * size->value : 0);
}

std::string_view Notes::summary() const { return find_text(segment_, kSummary); }
std::string_view Notes::needed_feature() const { return find_text(segment_, kNeeds); }

std::optional<uint64_t> Notes::harness_pauses() const {
  const auto note = find_note(segment_, Type{kHarnessNote});
  return note && copies() ? std::optional{note->number()} : std::nullopt;
}

bool Notes::harness_uses_memory() const {
  return find_note(segment_, Type{kHarnessInMemoryNote}).has_value();
}

std::optional<Parameter> Notes::parameter() const {
  const auto value = find_note(segment_, kParameter), least = find_note(segment_, kLeast),
             most = find_note(segment_, kMost);
  if (!value || !least || !most) return std::nullopt;
  return Parameter{value->text(), value->number(), least->number(), most->number(), value->content.data()};
}

Status copy_with_parameter(Bytes original, const Parameter& parameter, uint64_t value,
                           std::span<uint8_t> copy) {
  if (value < parameter.least || value > parameter.most) {
    return fail("parameter ", parameter.name, " takes a number from ", parameter.least, " to ",
                parameter.most, ", not ", value);
  }
  std::copy(original.begin(), original.end(), copy.begin());
  __builtin_memcpy(copy.data() + (parameter.word - original.data()), &value, sizeof value);
  return Done{};
}

}  // namespace barecount
