// A saved file as clean lines, a line as cells, and a cell as a number that any locale printed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/errors.h"
#include "host/system/strings.h"

namespace barecount::import {

inline constexpr size_t kNone = std::string_view::npos;

// Line N of the file is at N - 1.
using Lines = std::vector<std::string>;

// Without byte-order marks, colours, a log's ISO times, a mail's quoting and a spreadsheet's quotes around a
// whole line. Every kind of space becomes a plain one.
Lines clean_lines(std::string_view text);

// As in RFC 4180, and trimmed. Empty cells at the end are dropped.
std::vector<std::string> split_cells(std::string_view line, std::string_view separator);

// A line of a tool's plain-text output, without the tabs, quotes and empty cells that a spreadsheet adds.
std::string without_cell_marks(std::string line);

std::vector<std::string_view> split_words(std::string_view line);

// In billionths. A number never passes through a double, which would round a large count.
using Amount = __int128;
inline constexpr Amount kOne = 1'000'000'000;

bool is_digits(std::string_view text);
// Digits and the marks that locales put between them, valid or not. An exponent may follow.
bool looks_like_number(std::string_view text);

// Nothing unless `text` is well formed where `decimal_mark`, '.' or ',', is the decimal mark. Digits may be
// grouped by threes, or the Indian way.
std::optional<Amount> parse_amount(std::string_view text, char decimal_mark);

// A time stamp or a percentage: no grouping, and either decimal mark.
std::optional<double> plain_decimal(std::string_view text);

// The caller puts the file's name before it.
InputError error_at(size_t line, std::string_view problem);
// For the line at `index`, which holds only part of a row.
InputError cut_row(const Lines& lines, size_t index, std::string_view tool);
// Whether the next line holds only figures, and so may be the end of a number that was wrapped.
bool digits_follow(const Lines& lines, size_t index);
// In quotes, and shortened.
std::string excerpt(std::string_view text);

}  // namespace barecount::import
