// StoredRecord::parse: the one reader of the lists of fields in records.h.
#include <fmt/core.h>
#include <simdjson.h>

#include <cmath>
#include <utility>

#include "host/records/upgrade.h"

namespace barecount {
namespace {

using JsonValue = simdjson::dom::element;

// The `field` of a record's list. Each `read` returns whether the value suits the member.
class FieldReader {
 public:
  explicit FieldReader(StoredRecord& record) : record_(record) { members_.reserve(32); }

  bool read_record(JsonValue json) {
    if (!enter(json)) return false;
    (*this)("type", record_.type);
    (*this)("run", record_.run);
    [&]<class... Records>(std::variant<Records...>*) {
      (read_if_of_type<Records>() || ...);
    }(static_cast<AnyRecord*>(nullptr));
    record_.unknown_values = copy_into(*record_.memory, unknown_);
    const CountRecord* const count = record_.as<CountRecord>();
    return !record_.type.empty() &&
           (!count || (is_sound_ && !count->benchmark.label.empty() && !count->event.label.empty() &&
                       record_.spelling("expected").empty()));
  }

  bool refusal_holds_figures() const { return refusal_holds_figures_; }

  template <class T>
  void operator()(std::string_view name, T& member) {
    const std::optional<JsonValue> value = take(name);
    if (value && !read(*value, member)) unknown_.push_back({name, text_of(*value)});
    if constexpr (NamedEnum<T>) {
      if (!value && !name_of(member).empty()) unknown_.push_back({name, ""});
    } else if constexpr (requires { member.reset(); }) {
      if (!value) member.reset();
    }
  }

  void operator()(std::string_view name, Integers& whole, std::span<const Decimal>& decimal) {
    const std::optional<JsonValue> value = take(name);
    if (value && !read(*value, whole))
      is_sound_ &= !record_.as<CountRecord>()->unit.empty() && read(*value, decimal);
  }

  void operator()(std::string_view name, Conditions& conditions, std::span<const OtherCondition>& others) {
    if (const std::optional<JsonValue> value = take(name)) read(*value, conditions, &others);
  }

  void operator()(std::string_view name, CountOutcome& outcome) {
    const auto member = find(name);
    std::string_view status;
    is_sound_ &= member != members_.end() && !member->value.get(status);
    const std::optional<RefusalKind> kind = enumerator_named<RefusalKind>(status);
    if (!kind) return Figures::fields(outcome.emplace<Figures>(), *this);
    Refusal::fields(outcome.emplace<Refusal>(), *this);
    // Doses and samples that were set aside do not claim to be the count, and may stay.
    const auto note_figure = [&](std::string_view field, auto&...) {
      if (field == "doses" || field == "disturbed") return;
      const std::optional<JsonValue> value = take(field);
      refusal_holds_figures_ |= value && text_of(*value) != "[]";
    };
    const Figures names;
    Figures::fields(names, note_figure);
  }

  void operator()(std::string_view name, FindingDetails& details) {
    const auto has = [&](std::string_view field) { return find(field) != members_.end(); };
    const std::optional<JsonValue> tag = take(name);
    const std::string_view kind =
        tag ? text_of(*tag) : kind_of_untagged_finding(record_.as<FindingRecord>()->study, has);
    const auto read_if_of_kind = [&]<class Details>(Details typed) {
      if (kind == Details::kKind) Details::fields(details.emplace<Details>(typed), *this);
      return kind == Details::kKind;
    };
    [&]<class... Kinds>(std::variant<Kinds...>*) {
      if (!(read_if_of_kind(Kinds{}) || ...)) unknown_.push_back({name, kind});
    }(&details);
  }

 private:
  using Member = simdjson::dom::key_value_pair;

  template <class Record>
  bool read_if_of_type() {
    if (record_.type != Record::kType) return false;
    Record::fields(std::get<Record>(record_.typed.emplace(std::in_place_type<Record>)), *this);
    return true;
  }

  bool enter(JsonValue value) {
    simdjson::dom::object object;
    if (value.get(object)) return false;
    first_member_ = members_.size();
    for (const Member& member : object) members_.push_back(member);
    return true;
  }

  // Among the members of the innermost object. Of two with one name the last counts, as for other readers.
  std::vector<Member>::iterator find(std::string_view name) {
    for (size_t index = members_.size(); index-- > first_member_;) {
      if (members_[index].key == name) return members_.begin() + static_cast<ptrdiff_t>(index);
    }
    return members_.end();
  }

  // Nothing for null too.
  std::optional<JsonValue> take(std::string_view name) {
    const auto member = find(name);
    if (member == members_.end()) return std::nullopt;
    const JsonValue value = member->value;
    members_.erase(member);
    return value.is_null() ? std::nullopt : std::optional{value};
  }

  template <class T>
  std::span<T> allocate(size_t size) {
    T* const items = std::pmr::polymorphic_allocator<T>{record_.memory.get()}.allocate(size);
    std::uninitialized_default_construct_n(items, size);
    return {items, size};
  }

  std::string_view keep_text(std::string_view text) {
    return {copy_into(*record_.memory, text).data(), text.size()};
  }

  std::string_view text_of(JsonValue value) {
    if (int64_t whole = 0; read(value, whole)) return keep_text(std::to_string(whole));
    return value.is_string() ? keep_text(value.get_string().value_unsafe())
                             : keep_text(simdjson::minify(value));
  }

  template <class T>
  bool read(JsonValue value, T& member) {
    if constexpr (std::integral<T>) {
      int64_t whole = 0;
      if (value.get(whole)) {
        // Other tools write 5 back as 5.0, which is still exact below 2^53.
        double number = 0;
        if (value.get(number) || std::abs(number) >= 0x1p53 || number != std::trunc(number)) return false;
        whole = static_cast<int64_t>(number);
      }
      record_.has_huge_number |= is_huge(whole);
      return std::in_range<T>(whole) && (member = static_cast<T>(whole), true);
    } else if constexpr (NamedEnum<T>) {
      std::string_view name;
      const std::optional<T> known = value.get(name) ? std::nullopt : enumerator_named<T>(name);
      return known && (member = *known, true);
    } else {
      const size_t outer_first = first_member_;
      if (!enter(value)) return false;
      T::fields(member, *this);
      members_.erase(members_.begin() + static_cast<ptrdiff_t>(std::exchange(first_member_, outer_first)),
                     members_.end());
      return true;
    }
  }

  template <class T>
  bool read(JsonValue value, std::optional<T>& member) {
    if (!read(value, member.emplace())) member.reset();
    return member.has_value();
  }

  template <class T>
  bool read(JsonValue value, std::span<const T>& member) {
    simdjson::dom::array array;
    if (value.get(array)) return false;
    const std::span<T> items = allocate<T>(array.size());
    size_t size = 0;
    for (const JsonValue item : array) {
      if (size == items.size() || !read(item, items[size++])) return false;
    }
    member = items;
    return true;
  }

  bool read(JsonValue value, IntegerPair& pair) {
    Integers items;
    return read(value, items) && items.size() == 2 && (pair = {items[0], items[1]}, true);
  }

  bool read(JsonValue value, bool& member) { return !value.get(member); }

  bool read(JsonValue value, std::string_view& member) {
    return value.is_string() && (member = keep_text(value.get_string().value_unsafe()), true);
  }

  bool read(JsonValue value, Decimal& member) {
    member.digits =
        value.is_double() ? keep_text(fmt::format("{}", value.get_double().value_unsafe())) : text_of(value);
    return value.is_number();
  }

  bool read(JsonValue value, Thousandths& member) {
    double number = 0;
    return !value.get(number) && std::abs(number) < 0x1p53 &&
           (member = {std::llroundl(number * 1000.0L)}, true);
  }

  bool read(JsonValue value, Hex& member) {
    const std::string_view digits = text_of(value);
    const auto number = parse_digits(digits.substr(digits.starts_with("0x") ? 2 : 0), 16);
    return number && (member = {*number}, true);
  }

  bool read(JsonValue value, Width& member) {
    uint8_t bits = 0;
    return read(value, bits) && (bits == 32 || bits == 64) && (member = Width{bits}, true);
  }

  bool read(JsonValue value, Portable& member) {
    const std::optional<Portable> known = find_portable(text_of(value));
    return known && (member = *known, true);
  }

  bool read(JsonValue value, ParameterValue& member) {
    simdjson::dom::object object;
    if (value.get(object) || object.size() != 1) return false;
    member.name = keep_text(object.begin().key());
    return read(object.begin().value(), member.value);
  }

  bool read(JsonValue value, std::span<const DoseSeries>& member) {
    simdjson::dom::object object;
    if (value.get(object)) return false;
    const std::span<DoseSeries> doses = allocate<DoseSeries>(object.size());
    size_t size = 0;
    for (const auto [name, dose] : object) {
      const std::optional<Cause> cause = enumerator_named<Cause>(name);
      if (cause && read(dose, doses[size])) doses[size++].cause = *cause;
    }
    member = doses.first(size);
    return size == doses.size();
  }

  bool read(JsonValue value, Conditions& conditions, std::span<const OtherCondition>* kept_others = nullptr) {
    simdjson::dom::object object;
    if (value.get(object)) return false;
    std::vector<OtherCondition> others;
    for (const auto [name, setting] : object) {
      const ConditionKind* const kind = find_condition(name);
      const std::string_view text = text_of(setting);
      if (!kind || !conditions.set(kind->condition, text)) others.push_back({keep_text(name), text});
    }
    if (kept_others) *kept_others = copy_into(*record_.memory, others);
    return true;
  }

  StoredRecord& record_;
  std::vector<Member> members_;  // Those not yet read, of each open object.
  size_t first_member_ = 0;
  std::vector<UnknownValue> unknown_;
  bool is_sound_ = true, refusal_holds_figures_ = false;
};

}  // namespace

std::optional<StoredRecord> StoredRecord::parse(std::string_view json) {
  thread_local simdjson::dom::parser parser;
  std::optional<StoredRecord> record{std::in_place};
  const size_t padded = json.size() + simdjson::SIMDJSON_PADDING;
  record->memory = std::make_shared<std::pmr::monotonic_buffer_resource>(2 * padded + 512);
  char* const text = static_cast<char*>(record->memory->allocate(padded, 1));
  std::fill(std::ranges::copy(json, text).out, text + padded, ' ');
  record->text = {text, json.size()};
  FieldReader reader{*record};
  JsonValue value;
  if ((parser.max_depth() != kMaxRecordDepth + 1 && parser.allocate(padded, kMaxRecordDepth + 1)) ||
      parser.parse(text, json.size(), false).get(value) || !reader.read_record(value)) {
    record.reset();
  } else if (reader.refusal_holds_figures()) {
    record = of(*record->typed, record->run);
  }
  return record;
}

}  // namespace barecount
