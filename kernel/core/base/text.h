// Text output and fixed-size strings, with no heap.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace barecount {

class Sink {
 public:
  virtual void write(std::string_view text) = 0;

 protected:
  ~Sink() = default;
};

// Prints as 0x1f.
struct Hex {
  uint64_t value;
};

// Prints as 001f.
struct HexDigits {
  uint64_t value;
  unsigned digits;
};

// Prints 1500 as 1.5, and 2000 as 2.
struct Thousandths {
  int64_t value;
};

// Prints as 1,234,567.
struct Grouped {
  int64_t value;
};

void put(Sink& sink, Hex number);
void put(Sink& sink, HexDigits number);
void put(Sink& sink, Thousandths number);
void put(Sink& sink, Grouped number);
inline void put(Sink& sink, std::string_view text) { sink.write(text); }
inline void put(Sink& sink, char letter) { sink.write({&letter, 1}); }

template <std::integral Integer>
void put(Sink& sink, Integer number, int base = 10) {
  std::array<char, 20> digits{};
  sink.write({digits.data(), std::to_chars(digits.begin(), digits.end(), +number, base).ptr});
}

template <class... Parts>
void print(Sink& sink, const Parts&... parts) {
  (put(sink, parts), ...);
}

// Copies as much of `text` as fits, and returns how much that was.
size_t copy_what_fits(std::string_view text, std::span<char> room);
// Ends `full` in "...", at the start of a UTF-8 sequence, and returns its new size.
size_t mark_cut(std::span<char> full);

// Holds at most Capacity bytes. Longer text is cut, and then ends in "...".
template <size_t Capacity, bool kMarksCut = true>
class Text final : public Sink {
 public:
  constexpr Text() = default;

  template <class... Parts>
  static Text of(const Parts&... parts) {
    Text text;
    print(text, parts...);
    return text;
  }

  void write(std::string_view text) override {
    if (is_cut_) return;
    const size_t kept = copy_what_fits(text, {bytes_.data() + size_, Capacity - size_});
    size_ += kept;
    is_cut_ = kept < text.size();
    if (is_cut_ && kMarksCut) size_ = mark_cut(bytes_);
  }

  std::string_view view() const { return {bytes_.data(), size_}; }
  operator std::string_view() const { return view(); }
  bool empty() const { return size_ == 0; }
  bool is_cut() const { return is_cut_; }
  void clear() {
    size_ = 0;
    is_cut_ = false;
  }

 private:
  static_assert(!kMarksCut || Capacity >= 6, "The mark takes the place of up to six bytes");

  std::array<char, Capacity> bytes_{};
  bool is_cut_ = false;
  size_t size_ = 0;
};

// The first Capacity bytes written to it, unchanged: for binary data, and for text whose length is checked.
template <size_t Capacity>
using FirstBytes = Text<Capacity, false>;

// Enough of what the user typed for a message to point at it.
inline Text<40> excerpt_of(std::string_view text) { return Text<40>::of(text); }

constexpr char to_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}
constexpr bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
constexpr bool is_printable(char letter) { return letter >= ' ' && letter <= '~'; }
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool equal_ignoring_case(std::string_view left, std::string_view right);
std::string_view trim(std::string_view text);
constexpr std::string_view trim_end(std::string_view text, std::string_view letters = " \t") {
  return text.substr(0, text.find_last_not_of(letters) + 1);
}

// The place of `word` among `choices`, in any letter case.
std::optional<size_t> find_choice(std::span<const std::string_view> choices, std::string_view word);

// Removes and returns the text before the first of `separators`, and removes that separator too.
std::string_view take_until(std::string_view& text, std::string_view separators);

// Removes a line and returns it without its end: LF, CR, CR LF, or the CR CR LF of a file converted twice.
std::string_view take_line(std::string_view& text);

// Removes and returns as many of a paragraph's words as fit in `columns`. A longer word is broken.
std::string_view take_wrapped(std::string_view& paragraph, size_t columns);

// Digits only. Empty text and values past 64 bits give nothing.
std::optional<uint64_t> parse_digits(std::string_view text, unsigned base);

// Decimal, or hexadecimal after 0x.
std::optional<uint64_t> parse_number(std::string_view text);

}  // namespace barecount
