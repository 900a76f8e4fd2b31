#include <fmt/core.h>

#include <vector>

#include "host/selection/selection.h"
#include "host/system/process.h"
#include "kernel/core/base/text.h"
#include "kernel/core/program/markers.h"
#include "kernel/core/program/notes.h"

namespace barecount {
namespace {

constexpr uint64_t kMaxCodeBytes = 256 << 20;

// Each stretch runs once to warm the caches, and once in its region. The second has twice the copies, so
// their difference holds nothing of ours. A marker changes six registers, which are restored inside the
// region, and the jumps that skip the markers go through memory, so that the flags stay as the user's code
// left them.
constexpr const char* kProgram = R"(
.intel_syntax noprefix
.section .note.barecount, "a", @note
.balign 4
        .long   10, 8, {note}
        .ascii  "barecount\0\0\0"
        .quad   {copies}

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
        JUMP_THROUGH before, \name\()_copies
        JUMP_THROUGH after, \name\()_warm
\name\()_start:
  .irp register, r14, rdi, rsi, rsp, rbp
        lea     \register, [rip + scratch_\register + 0x80000]
  .endr
  .irp register, eax, ebx, ecx, edx, r8d, r9d, r10d, r11d, r12d, r13d, r15d
        xor     \register, \register
  .endr
        .incbin "init"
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
        jmp     1f
        .balign 64
1:
  .rept \times
        .incbin "copies"
  .endr
  .if {loops}
        dec     r15
        jnz     1b
  .endif
        jmp     [rip + after]
\name\()_warm:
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

.text
.globl _start
_start: STRETCH once, 1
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

std::vector<std::string_view> statements_of(std::string_view text) {
  std::vector<std::string_view> statements;
  while (!text.empty()) {
    std::string_view line = take_until(text, "\r\n");
    line = take_until(line, "#");
    while (!line.empty()) {
      if (const std::string_view statement = trim(take_until(line, ";")); !statement.empty())
        statements.push_back(statement);
    }
  }
  return statements;
}

// The assembler says "FILE:LINE: Error: CAUSE", and each statement has a line of its own.
std::string explain(std::string_view errors, std::string_view file,
                    const std::vector<std::string_view>& statements) {
  for (std::string_view rest = errors; !rest.empty();) {
    std::string_view message = take_until(rest, "\n");
    if (take_until(message, ":") != file) continue;
    const uint64_t line = parse_digits(take_until(message, ":"), 10).value_or(0);
    take_until(message, ":");
    if (line >= 2 && line - 2 < statements.size()) {
      return fmt::format("instruction {}, '{}': {}", line - 1, statements[line - 2], trim(message));
    }
  }
  return std::string{
      trim(errors.substr(errors.rfind(": ") == std::string_view::npos ? 0 : errors.rfind(": ") + 2))};
}

// Makes the file NAME in `folder`. Returns the complaint of the tool that failed, if one did.
std::optional<std::string> assemble_and_link(const std::string& name, std::string_view source,
                                             const char* warnings, std::vector<std::string> link,
                                             const Path& folder) {
  write_file(folder / (name + ".s"), source);
  link.insert(link.begin(), {"x86_64-linux-gnu-ld", "-o", name, name + ".o"});
  for (const auto& words :
       {{"x86_64-linux-gnu-as", "--64", warnings, "-o", name + ".o", name + ".s"}, link}) {
    if (const Finished tool = run_to_end({words, {"LC_ALL=C"}, folder}); tool.status != 0) return tool.errors;
  }
  return std::nullopt;
}

// The code is copied as bytes, since copies of its text would define its labels twice.
std::string assemble_to_bytes(std::string_view flag, std::string_view text, const std::string& name,
                              const Path& folder) {
  const std::vector<std::string_view> statements = statements_of(text);
  std::string source = ".intel_syntax noprefix\n";
  for (const std::string_view statement : statements) source += fmt::format("{}\n", statement);
  if (const auto errors =
          assemble_and_link(name, source, "--fatal-warnings", {"--oformat=binary", "-e", "0"}, folder))
    throw InputError{fmt::format("{}: {}", flag, explain(*errors, name + ".s", statements))};
  return read_file(folder / name, kMaxCodeBytes);
}

}  // namespace

Path build_snippet(const Snippet& snippet, const Path& folder) {
  const std::string code = assemble_to_bytes("--asm", snippet.code.value_or(""), "code", folder);
  assemble_to_bytes("--asm-init", snippet.init, "init", folder);
  if (code.empty()) throw InputError{"--asm has no instruction: give some, such as 'add rax, rbx'"};
  if (code.size() * snippet.unroll * 3 > kMaxCodeBytes) {
    throw InputError{fmt::format("the copies would pass {} MiB of code: lower --unroll, and use --loop",
                                 kMaxCodeBytes >> 20)};
  }
  // The assembler opens the file again for each .incbin, which is slow for a million copies.
  std::string copies;
  for (unsigned copy = 0; copy < snippet.unroll; ++copy) copies += code;
  write_file(folder / "copies", copies);
  const std::string source =
      fmt::format(fmt::runtime(kProgram), fmt::arg("note", kCopiesNote),
                  fmt::arg("named_marker", kNamedMarker), fmt::arg("loops", snippet.loops),
                  fmt::arg("copies", uint64_t{snippet.unroll} * std::max(snippet.loops, 1U)));
  if (const auto errors =
          assemble_and_link("asm", source, "--no-warn", {"-static", "-s", "-z", "noexecstack"}, folder))
    throw RunError{"building the program for --asm failed: " + *errors};
  return folder / "asm";
}

}  // namespace barecount
