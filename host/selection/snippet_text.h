// What the user types for a snippet, as statements for the GNU assembler.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace barecount {

// They are macros of the snippet's program.
inline constexpr std::string_view kPauseCount = "pause_count", kResumeCount = "resume_count";

struct Statement {
  std::string text;
  std::string origin;  // For a message: "--asm: instruction 2, 'nop'".
};

struct SnippetText {
  // Expands nanoBench's |N and N*|CODE|. Throws InputError.
  SnippetText(std::string_view flag, std::string_view text);

  // An InputError unless each is followed by its resume_count.
  uint64_t pauses() const;

  std::vector<Statement> code, data;  // The data starts with its section's directive.
};

// The named labels that these define.
std::set<std::string> labels_in(const std::vector<Statement>& statements);
// Each label that is in `labels` gets the prefix and the suffix.
void rename_labels(std::vector<Statement>& statements, const std::set<std::string>& labels,
                   std::string_view prefix, std::string_view suffix = "");

}  // namespace barecount
