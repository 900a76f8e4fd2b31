// One result record: a JSON object on a numbered, checksummed line. docs/results.md gives the format.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kernel/core/base/text.h"

namespace barecount {

inline constexpr unsigned kRecordFormat = 1;

// Writes as it goes, so a record of any size needs no memory. The destructor ends the line.
class RecordWriter final : Sink {
 public:
  RecordWriter(Sink& out, uint64_t run, uint64_t number, std::string_view type);
  RecordWriter(const RecordWriter&) = delete;
  ~RecordWriter();

  // A field with nothing to say, an empty text or an empty optional, is left out.
  void field(std::string_view name, std::string_view text);
  void field(std::string_view name, const char* text) { field(name, std::string_view{text}); }
  void field(std::string_view name, Hex number) { field(name, Text<18>::of(number)); }
  void field(std::string_view name, Thousandths number);
  void field(std::string_view name, std::span<const int64_t> numbers);

  template <std::integral Integer>
  void field(std::string_view name, Integer number) {
    key(name);
    item(number);
  }

  template <class T>
  void field(std::string_view name, const std::optional<T>& value) {
    if (value) field(name, *value);
  }

  // `fill` writes the items of an array, or the fields of an object. An item has no name.
  template <class Fill>
  void array(std::string_view name, Fill fill) {
    nest(name, '[', fill, ']');
  }
  template <class Fill>
  void object(std::string_view name, Fill fill) {
    nest(name, '{', fill, '}');
  }

  void item(std::string_view text);

  template <std::integral Integer>
  void item(Integer number) {
    separate();
    if constexpr (std::same_as<Integer, bool>) {
      write(number ? "true" : "false");
    } else {
      put(*this, number);
    }
  }

 private:
  template <class Fill>
  void nest(std::string_view name, char opening, Fill fill, char closing) {
    if (!name.empty()) key(name);
    separate();
    put(*this, opening);
    needs_comma_ = false;
    fill();
    put(*this, closing);
    needs_comma_ = true;
  }

  void key(std::string_view name);
  void separate();
  void write(std::string_view text) override;

  Sink& out_;
  uint32_t crc_ = 0;
  bool needs_comma_ = false;
};

}  // namespace barecount
