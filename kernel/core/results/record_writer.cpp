#include "kernel/core/results/record_writer.h"

#include <utility>

#include "kernel/core/base/checksums.h"

namespace barecount {
namespace {

// The `field` of a record's list.
class JsonWriter {
 public:
  explicit JsonWriter(Sink& out) : out_(out) {}

  template <class Record>
  void record(const Record& record) {
    nest('{', '}', [&] {
      (*this)("type", Record::kType);
      Record::fields(record, *this);
    });
  }

  void text(std::string_view text) { item(text); }

  template <class T>
  void operator()(std::string_view name, const T& value) {
    if constexpr (NamedEnum<T>) {
      (*this)(name, name_of(value));
    } else {
      if constexpr (requires { value.empty(); }) {
        if (value.empty()) return;
      }
      member(name, value);
    }
  }

  template <class T>
  void operator()(std::string_view name, const std::optional<T>& value) {
    if (value) member(name, *value);
  }

  void operator()(std::string_view name, Integers whole, std::span<const Decimal> decimal) {
    decimal.empty() ? member(name, whole) : member(name, decimal);
  }

  void operator()(std::string_view name, const Conditions& conditions,
                  std::span<const OtherCondition> others) {
    key(name);
    item(conditions, others);
  }

  void operator()(std::string_view /*name*/, const CountOutcome& outcome) {
    if (const auto* const figures = std::get_if<Figures>(&outcome)) return Figures::fields(*figures, *this);
    member("samples", Integers{});
    Refusal::fields(*std::get_if<Refusal>(&outcome), *this);
  }

  void operator()(std::string_view name, const FindingDetails& details) {
    std::visit(
        [&]<class Details>(const Details& typed) {
          member(name, Details::kKind);
          Details::fields(typed, *this);
        },
        details);
  }

 private:
  template <class T>
  void member(std::string_view name, const T& value) {
    key(name);
    item(value);
  }

  template <class T>
  void item(const T& value) {
    if constexpr (std::same_as<T, bool>) {
      bare(value ? "true" : "false");
    } else if constexpr (std::integral<T> || std::same_as<T, Thousandths>) {
      bare(value);
    } else if constexpr (std::is_enum_v<T>) {
      item(name_of(value));
    } else if constexpr (std::ranges::range<T>) {
      nest('[', ']', [&] {
        for (const auto& each : value) item(each);
      });
    } else {
      nest('{', '}', [&] { T::fields(value, *this); });
    }
  }

  void item(Width width) { bare(static_cast<unsigned>(width)); }
  void item(Decimal number) { bare(number.digits); }
  void item(Hex number) { item(Text<18>::of(number).view()); }

  void item(const ParameterValue& parameter) {
    nest('{', '}', [&] { member(parameter.name, parameter.value); });
  }

  void item(std::span<const DoseSeries> doses) {
    nest('{', '}', [&] {
      for (const DoseSeries& dose : doses) member(name_of(dose.cause), dose);
    });
  }

  void item(const Conditions& conditions, std::span<const OtherCondition> others = {}) {
    nest('{', '}', [&] {
      for (const ConditionKind& kind : condition_kinds()) {
        const auto word = conditions.spelling(kind.condition);
        const auto number = parse_digits(word, 10);
        number ? member(kind.name, *number) : (*this)(kind.name, word.view());
      }
      for (const OtherCondition& other : others) member(other.name, other.value);
    });
  }

  void item(std::string_view text) {
    bare('"');
    for (const char letter : text) {
      if (letter == ' ') {
        put(out_, '~');
      } else if (letter == '"' || letter == '\\') {
        print(out_, '\\', letter);
      } else if (letter > ' ' && letter < '~' && letter != '@' && letter != ';') {
        put(out_, letter);
      } else {
        print(out_, "\\u", HexDigits{static_cast<uint8_t>(letter), 4});
      }
    }
    put(out_, '"');
  }

  template <class T>
  void bare(const T& value) {
    if (std::exchange(needs_comma_, true)) put(out_, ',');
    put(out_, value);
  }

  void key(std::string_view name) {
    item(name);
    put(out_, ':');
    needs_comma_ = false;
  }

  template <class Fill>
  void nest(char opening, char closing, Fill fill) {
    bare(opening);
    needs_comma_ = false;
    fill();
    put(out_, closing);
    needs_comma_ = true;
  }

  Sink& out_;
  bool needs_comma_ = false;
};

struct ChecksummedSink final : Sink {
  explicit ChecksummedSink(Sink& next) : out(next) {}

  void write(std::string_view text) override {
    crc = extend_crc32(crc, text);
    out.write(text);
  }

  Sink& out;
  uint32_t crc = 0;
};

}  // namespace

void put_serial_json(Sink& out, const AnyRecord& record) {
  std::visit([&](const auto& typed) { JsonWriter{out}.record(typed); }, record);
}

size_t serial_bytes(std::string_view text) {
  struct Length final : Sink {
    void write(std::string_view more) override { bytes += more.size(); }
    size_t bytes = 0;
  } length;
  JsonWriter{length}.text(text);
  return length.bytes;
}

void put_frame(Sink& out, uint64_t run, uint64_t number, const AnyRecord& record) {
  ChecksummedSink covered{out};
  print(covered, "@barecount/", kRecordFormat, '/', HexDigits{run, 16}, '/', number, '/');
  put_serial_json(covered, record);
  print(out, '/', HexDigits{covered.crc, 8}, ";\n");
}

void RecordWriter::add(const AnyRecord& record) {
  const auto* const count = std::get_if<CountRecord>(&record);
  const Refusal* const refusal = count ? count->refusal() : nullptr;
  if (std::holds_alternative<ErrorRecord>(record)) ++failures_;
  if (std::holds_alternative<ProgramRecord>(record)) benchmark_has_failed_ = false;
  if (refusal && refusal->kind == RefusalKind::Failed && !std::exchange(benchmark_has_failed_, true))
    ++failures_;
  put_frame(out_, run_, ++written_, record);
}

}  // namespace barecount
