#include "kernel/core/base/words.h"

namespace barecount {
namespace {

char take_letter(std::string_view& text) {
  const char letter = text.front();
  text.remove_prefix(1);
  return letter;
}

Result<char> take_escape(std::string_view& text) {
  if (text.starts_with('"') || text.starts_with('\\')) return take_letter(text);
  if (text.size() >= 3 && text.front() == 'x') {
    if (const auto byte = parse_digits(text.substr(1, 2), 16)) {
      text.remove_prefix(3);
      return static_cast<char>(*byte);
    }
  }
  return fail(R"(inside quotes, a backslash must start \", \\ or \xNN)");
}

}  // namespace

Result<size_t> take_word(std::string_view& text, Sink& word) {
  text = trim(text);
  size_t length = 0;
  bool quoted = false;
  while (!text.empty() && (quoted || !is_space(text.front()))) {
    const char letter = take_letter(text);
    if (letter == '"') {
      quoted = !quoted;
      continue;
    }
    put(word, quoted && letter == '\\' ? TRY(take_escape(text)) : letter);
    ++length;
  }
  if (quoted) return fail("a quotation mark is not closed");
  text = trim(text);
  return length;
}

void put_word(Sink& sink, std::string_view word) {
  const auto is_plain = [](char letter) {
    return is_printable(letter) && std::string_view{" \"#=:"}.find(letter) == std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return sink.write(word);
  put(sink, '"');
  for (const char letter : word) {
    if (letter == '"' || letter == '\\') {
      print(sink, '\\', letter);
    } else if (is_printable(letter)) {
      put(sink, letter);
    } else {
      print(sink, "\\x", HexDigits{static_cast<uint8_t>(letter), 2});
    }
  }
  put(sink, '"');
}

std::string_view without_comment(std::string_view line) {
  bool quoted = false;
  for (size_t at = 0; at < line.size(); ++at) {
    if (quoted && line[at] == '\\') {
      ++at;
    } else if (line[at] == '"') {
      quoted = !quoted;
    } else if (!quoted && line[at] == '#' && (at == 0 || is_space(line[at - 1]))) {
      return line.substr(0, at);
    }
  }
  return line;
}

}  // namespace barecount
