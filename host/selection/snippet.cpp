#include "host/selection/snippet.h"

#include <fmt/core.h>

#include <vector>

#include "host/selection/loop_register.h"
#include "host/selection/snippet_text.h"
#include "host/system/process.h"
#include "host/system/strings.h"
#include "kernel/core/program/markers.h"
#include "kernel/core/program/notes.h"
#include "tool_names.h"

namespace barecount {
namespace {

constexpr uint64_t kMaxCodeBytes = 256 << 20, kMaxAssembledStatements = 1'000'000, kStatementsInPause = 32;

// Each stretch runs once to warm the caches, and once in its region. The second has twice the copies, so
// their difference holds nothing of ours. A marker changes six registers, which are restored inside the
// region, and the jumps that skip the markers go through memory, so that the flags stay as the user's code
// left them. The first region gets as many more pauses as the second has, so that their cost cancels too.
constexpr const char* kProgram = R"(
.intel_syntax noprefix
.section .note.barecount, "a", @note
.balign 4
        .long   10, 8, {note}
        .ascii  "barecount\0\0\0"
        .quad   {copies}
  .if {ring} == 0
.ident "ring 0"                         # The same code is other work there, and gets another hash.
  .endif

.macro JUMP_THROUGH slot, target
        lea     rax, [rip + \target]
        mov     [rip + \slot], rax
.endm

.macro SAVED direction
  .irp register, rax, rcx, rdx, rsi, rdi, r11
    .ifc \direction, out
        mov     [rip + saved_\register], \register
    .else
        mov     \register, [rip + saved_\register]
    .endif
  .endr
.endm

.macro STRETCH name, times
  .if {pauses}
        mov     dword ptr [rip + resume_operation], 31
  .endif
        JUMP_THROUGH before, \name\()_copies
        JUMP_THROUGH after, \name\()_warm
\name\()_start:
  .irp register, r14, rdi, rsi, rsp, rbp
        lea     \register, [rip + scratch_\register + 0x80000]
  .endr
  .irp register, eax, ebx, ecx, edx, r8d, r9d, r10d, r11d, r12d, r13d, r15d
        xor     \register, \register
  .endr
  .if {pauses}
        mov     qword ptr [rip + region_name], offset \name\()_name
  .endif
        INIT
  .if {loops}
        mov     r15d, {loops}
  .endif
        SAVED   out
        jmp     [rip + before]
\name\()_marked:
        lea     rdx, [rip + \name\()_name]
        mov     esi, {named_marker}
        mov     edi, 32
        mov     eax, 157
        syscall
\name\()_copies:
        SAVED   in
        jmp     \name\()_turn
        .balign 64
\name\()_turn:
  .rept \times
        COPIES
  .endr
  .if {loops}
        dec     r15
        jnz     \name\()_turn
  .endif
        jmp     [rip + after]
\name\()_warm:
  .if {pauses}
        mov     dword ptr [rip + resume_operation], 32
  .endif
        JUMP_THROUGH before, \name\()_marked
        JUMP_THROUGH after, \name\()_end
        jmp     \name\()_start
\name\()_name:
        .asciz  "\name"
\name\()_end:
        mov     edi, 31
        mov     eax, 157
        syscall
.endm

{definitions}
.text
.globl _start
_start: STRETCH once, 1
  .if {pauses}
        mov     r15, {pauses}
evening_out:
        resume_count
        pause_count
        dec     r15
        jnz     evening_out
  .endif
        STRETCH twice, 2
        mov     eax, 60
        xor     edi, edi
        syscall

.bss
.balign 4096
.irp register, r14, rdi, rsi, rsp, rbp
scratch_\register: .skip 0x100000
.endr
.irp slot, before, after, saved_rax, saved_rcx, saved_rdx, saved_rsi, saved_rdi, saved_r11
\slot:  .skip 8
.endr
)";

// These are the named markers. In the run that warms, both end the region.
constexpr const char* kPauseMacros = R"(
.macro pause_count
        SAVED   out
        mov     edi, 31
        mov     eax, 157
        syscall
        SAVED   in
.endm
.macro resume_count
        SAVED   out
        mov     rdx, [rip + region_name]
        mov     esi, {named_marker}
        mov     edi, [rip + resume_operation]
        mov     eax, 157
        syscall
        SAVED   in
.endm
.data
region_name: .quad 0
resume_operation: .long 0
)";

// The assembler says "FILE:LINE: Error: CAUSE", and each statement has a line of its own.
std::string explain(std::string_view errors, std::string_view file, const std::vector<Statement>& lines) {
  for (std::string_view rest = errors; !rest.empty();) {
    std::string_view message = take_until(rest, "\n");
    if (take_until(message, ":") != file) continue;
    const uint64_t line = parse_digits(take_until(message, ":"), 10).value_or(0);
    take_until(message, ":");
    if (line - 1 < lines.size() && !lines[line - 1].origin.empty())
      return as_string(lines[line - 1].origin, ": ", trim(message));
  }
  const size_t cause = errors.rfind(": ");
  return as_string("--asm: ", trim(errors.substr(cause == std::string_view::npos ? 0 : cause + 2)));
}

std::string source_of(const std::vector<Statement>& lines) {
  std::string source;
  for (const Statement& line : lines) source += line.text + '\n';
  return source;
}

// Makes the file NAME in `folder`. Returns the complaint of the tool that failed, if one did.
std::optional<std::string> assemble_and_link(const std::string& name, std::string_view source,
                                             const char* warnings, std::vector<std::string> link,
                                             const Path& folder) {
  write_file(folder / (name + ".s"), source);
  const std::string prefix = CROSS_PREFIX;
  link.insert(link.begin(), {prefix + "ld", "-o", name, name + ".o"});
  for (const auto& words : {{prefix + "as", "--64", warnings, "-o", name + ".o", name + ".s"}, link}) {
    if (const Finished tool = run_to_end({words, {"LC_ALL=C"}, folder}); tool.status != 0) return tool.errors;
  }
  return std::nullopt;
}

// One copy, assembled by itself beside the data.
struct Assembled {
  std::string bytes;
  bool depends_on_address = false;
};

Assembled assemble_one_copy(const std::vector<Statement>& code, const std::vector<Statement>& data,
                            const Path& folder) {
  std::vector<Statement> lines{{".intel_syntax noprefix", ""}};
  for (const std::string_view macro : {kPauseCount, kResumeCount})
    lines.push_back({as_string(".macro ", macro, "; syscall; .endm"), ""});
  lines.insert(lines.end(), code.begin(), code.end());
  lines.insert(lines.end(), data.begin(), data.end());
  write_file(folder / "copy.ld", "SECTIONS { .text : { *(.text) } .rest 0x40000000 (NOLOAD) : { *(*) } }");
  const auto at = [&](const char* address) {
    if (const auto errors =
            assemble_and_link("copy", source_of(lines), "--fatal-warnings",
                              {"--oformat=binary", "-e", "0", "-T", "copy.ld", "-Ttext", address}, folder))
      throw InputError{explain(*errors, "copy.s", lines)};
    return read_file(folder / "copy", kMaxCodeBytes);
  };
  if (code.empty() && data.empty()) return {};
  Assembled copy{at("0x400000")};
  copy.depends_on_address = !data.empty() || copy.bytes != at("0x500000");
  return copy;
}

// Code that is the same at any address is copied as bytes. The assembler opens the file again for each
// .incbin, which would be slow for a million copies.
std::string macros_from_bytes(const std::string& init, const std::string& code, unsigned unroll,
                              const Path& folder) {
  std::string copies;
  for (unsigned copy = 0; copy < unroll; ++copy) copies += code;
  write_file(folder / "copies", copies);
  write_file(folder / "init", init);
  return ".macro INIT\n.incbin \"init\"\n.endm\n.macro COPIES\n.incbin \"copies\"\n.endm\n";
}

// Any other is assembled for each copy, with labels of its own. The data is there once.
std::string macros_from_text(SnippetText init, SnippetText code, std::vector<Statement> data,
                             unsigned unroll) {
  const std::set<std::string> data_labels = labels_in(data);
  for (SnippetText* const text : {&init, &code})
    rename_labels(text->code, labels_in(text->code), "code_", "_\\@");
  for (auto* const statements : {&init.code, &code.code, &data})
    rename_labels(*statements, data_labels, "data_");
  return fmt::format(
      "{}.macro INIT\n{}.endm\n.macro COPY\n{}.endm\n.macro COPIES\n.rept {}\nCOPY\n.endr\n.endm\n",
      source_of(data), source_of(init.code), source_of(code.code), unroll);
}

}  // namespace

std::string summary_of_snippet(std::string_view code) {
  constexpr size_t kLongest = 40;
  std::string summary;
  while (!code.empty()) {
    std::string_view line = take_until(code, "\r\n");
    line = trim(take_until(line, "#"));
    if (!line.empty()) summary += as_string(summary.empty() ? "" : "; ", line);
  }
  return summary.size() <= kLongest ? summary : summary.substr(0, kLongest - 3) + "...";
}

Path build_snippet(const Snippet& snippet, const Path& folder) {
  const SnippetText code{"--asm", snippet.code}, init{"--asm-init", snippet.init};
  std::vector<Statement> data = init.data;
  data.insert(data.end(), code.data.begin(), code.data.end());
  const Assembled copy = assemble_one_copy(code.code, data, folder),
                  start = assemble_one_copy(init.code, data, folder);
  if (copy.bytes.empty()) throw InputError{"--asm has no instruction: give some, such as 'add rax, rbx'"};
  if (init.pauses() != 0)
    throw InputError{"--asm-init is not counted, so it cannot pause or resume the count"};
  if (snippet.loops != 0 && spoils_r15(copy.bytes))
    throw InputError{"--asm changes R15, in which --loop counts its turns: use another register"};
  if (copy.bytes.size() * snippet.unroll * 3 > kMaxCodeBytes) {
    throw InputError{fmt::format("the copies would pass {} MiB of code: lower --unroll, and use --loop",
                                 kMaxCodeBytes >> 20)};
  }
  const uint64_t pauses = code.pauses(), copies = uint64_t{snippet.unroll} * std::max(snippet.loops, 1U);
  std::string definitions =
      pauses != 0 ? fmt::format(fmt::runtime(kPauseMacros), fmt::arg("named_marker", kNamedMarker)) : "";
  if (copy.depends_on_address || start.depends_on_address || pauses != 0) {
    if ((code.code.size() + kStatementsInPause * pauses) * snippet.unroll > kMaxAssembledStatements) {
      throw InputError{as_string("a snippet with data, addresses or pauses may have ",
                                 Grouped{kMaxAssembledStatements},
                                 " instructions in all its copies: lower --unroll, and use --loop")};
    }
    definitions += macros_from_text(init, code, data, snippet.unroll);
  } else {
    definitions += macros_from_bytes(start.bytes, copy.bytes, snippet.unroll, folder);
  }
  const std::string source = fmt::format(
      fmt::runtime(kProgram), fmt::arg("note", kCopiesNote), fmt::arg("definitions", definitions),
      fmt::arg("pauses", pauses * copies), fmt::arg("ring", snippet.ring),
      fmt::arg("named_marker", kNamedMarker), fmt::arg("loops", snippet.loops), fmt::arg("copies", copies));
  if (const auto errors =
          assemble_and_link("snippet", source, "--no-warn", {"-static", "-s", "-z", "noexecstack"}, folder))
    throw InputError{explain(*errors, "", {})};
  return folder / "snippet";
}

}  // namespace barecount
