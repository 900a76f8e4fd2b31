#include "tests/support/record.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace barecount::testing {
namespace {

using Json = nlohmann::ordered_json;

// Other tools write 5 back as 5.0, which is still exact below 2^53.
bool is_integer(const Json& value) {
  if (value.is_number_float()) {
    const auto number = value.get<double>();
    return std::abs(number) < 0x1p53 && number == std::trunc(number);
  }
  return value.is_number_unsigned() ? value.get<uint64_t>() <= INT64_MAX : value.is_number_integer();
}

const Json& field_of(const Json& object, const std::string& name) {
  static const Json missing;
  const auto found = object.find(name);
  return found == object.end() ? missing : *found;
}

const Json& array_of(const Json& object, const char* name) {
  static const Json none = Json::array();
  const Json& value = field_of(object, name);
  return value.is_array() ? value : none;
}

bool is_well_formed(const Json& record) {
  if (!record.is_object() || !field_of(record, "type").is_string()) return false;
  if (field_of(record, "type") != "count") return true;
  for (const char* name : {"benchmark", "event", "status"}) {
    if (!field_of(record, name).is_string()) return false;
  }
  const Json& samples = field_of(record, "samples");
  const Json& expected = field_of(record, "expected");
  return (samples.is_null() || samples.is_array()) &&
         std::all_of(samples.begin(), samples.end(),
                     [&](const Json& sample) {
                       return is_integer(sample) || (sample.is_number_float() && record.contains("unit"));
                     }) &&
         (expected.is_null() || is_integer(expected));
}

std::string dump(const Json& value) { return value.dump(-1, ' ', true, Json::error_handler_t::replace); }

}  // namespace

Record::Record(Json value) : value_(std::make_unique<Json>(std::move(value))) {}
Record::Record(const Record& other) : Record(*other.value_) {}
Record::Record(Record&& other) noexcept = default;
Record::~Record() = default;

Record& Record::operator=(Record other) noexcept {
  value_ = std::move(other.value_);
  return *this;
}

std::optional<Record> Record::parse(std::string_view json) {
  Json value = Json::parse(json, nullptr, false);
  if (!is_well_formed(value)) return std::nullopt;
  return Record(std::move(value));
}

bool Record::has(const char* field) const { return !field_of(*value_, field).is_null(); }

std::vector<std::string> Record::fields() const {
  std::vector<std::string> names;
  for (const auto& item : value_->items()) names.push_back(item.key());
  return names;
}

std::string Record::text(const std::string& field) const {
  const Json& value = field_of(*value_, field);
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : dump(value);
}

std::optional<int64_t> Record::number(const char* field) const {
  const Json& value = field_of(*value_, field);
  return is_integer(value) ? std::optional{value.get<int64_t>()} : std::nullopt;
}

std::optional<Record> Record::object(const char* field) const {
  const Json& value = field_of(*value_, field);
  return value.is_object() ? std::optional{Record(value)} : std::nullopt;
}

std::vector<int64_t> Record::numbers(const char* field) const {
  std::vector<int64_t> items;
  for (const Json& item : array_of(*value_, field)) {
    if (is_integer(item)) items.push_back(item.get<int64_t>());
  }
  return items;
}

std::vector<double> Record::decimals(const char* field) const {
  std::vector<double> items;
  for (const Json& item : array_of(*value_, field)) {
    if (item.is_number()) items.push_back(item.get<double>());
  }
  return items;
}

std::vector<std::string> Record::texts(const char* field) const {
  std::vector<std::string> items;
  for (const Json& item : array_of(*value_, field)) {
    if (item.is_string()) items.push_back(item.get<std::string>());
  }
  return items;
}

std::vector<Record> Record::objects(const char* field) const {
  std::vector<Record> items;
  for (const Json& item : array_of(*value_, field)) {
    if (item.is_object()) items.push_back(Record(item));
  }
  return items;
}

std::string Record::json() const { return dump(*value_); }

}  // namespace barecount::testing
