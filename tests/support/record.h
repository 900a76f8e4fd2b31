// One result record, read by the names that docs/results.md gives and with none of the command's code.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace barecount::testing {

class Record {
 public:
  // Nothing unless `json` is an object with a `type`, and its known fields have their documented kinds.
  static std::optional<Record> parse(std::string_view json);

  Record(const Record& other);
  Record(Record&& other) noexcept;
  Record& operator=(Record other) noexcept;
  ~Record();

  std::string type() const { return text("type"); }
  bool has(const char* field) const;
  std::vector<std::string> fields() const;

  // A string as it is, any other value as JSON, and "" for a missing field.
  std::string text(const std::string& field) const;
  std::optional<int64_t> number(const char* field) const;
  std::optional<Record> object(const char* field) const;

  // The items of an array that are of that kind.
  std::vector<int64_t> numbers(const char* field) const;
  std::vector<double> decimals(const char* field) const;
  std::vector<std::string> texts(const char* field) const;
  std::vector<Record> objects(const char* field) const;

  // One line of ASCII. Bytes that are not UTF-8 become U+FFFD.
  std::string json() const;

 private:
  explicit Record(nlohmann::ordered_json value);

  std::unique_ptr<nlohmann::ordered_json> value_;
};

}  // namespace barecount::testing
