; Macros for a benchmark: a static Linux program that states its own counts. docs/benchmarks.md has an example.

%assign WORD_BYTES __?BITS?__ / 8

; Names of the word-sized registers, for a source that builds in both widths.
%if __?BITS?__ == 64
  default rel
  %define xax rax
  %define xbx rbx
  %define xcx rcx
  %define xdx rdx
  %define xsi rsi
  %define xdi rdi
  %define xbp rbp
  %define xsp rsp
%else
  %define xax eax
  %define xbx ebx
  %define xcx ecx
  %define xdx edx
  %define xsi esi
  %define xdi edi
  %define xbp ebp
  %define xsp esp
%endif

; WIDTHS 64, 32   or   WIDTHS 64   or   WIDTHS 32. The build reads this line too.
%macro WIDTHS 1-2 0
  %if __?BITS?__ != %1 && __?BITS?__ != %2
    %fatal this benchmark does not build in this width
  %endif
%endmacro

; An ELF note owned by "barecount": its type, then a number and a text.
%macro NOTE 3
  [section .note.barecount note alloc align=4]
        dd      10, %%end - %%start, %1
        db      "barecount", 0, 0, 0
  %%start:
        dq      %2
        db      %3
  %%end:
        align   4, db 0
  __?SECT?__
%endmacro

; EXPECT conditional-branches, 2 * TURNS
%macro EXPECT 2
        NOTE    1, %2, %str(%1)
%endmacro

; SUMMARY "One line for `barecount list benchmarks`"
%macro SUMMARY 1
        NOTE    2, 0, %1
%endmacro

; PARAM copies, 1000, 1, 1000000: a size that --param sets, with its default, least and most. A benchmark has
; one at most, and reads it from [parameter]. Setting it changes that word in a copy of the file.
%macro PARAM 4
  [section .note.barecount note alloc align=4]
        dd      10, %%end - parameter, 3
        db      "barecount", 0, 0, 0
  parameter:
        dq      %2
        db      %str(%1)
  %%end:
        align   4, db 0
  __?SECT?__
        NOTE    4, %3, ""
        NOTE    5, %4, ""
%endmacro

; EXPECT_EACH instructions, 3: so many more, on top of its EXPECT, for each unit of the parameter.
%macro EXPECT_EACH 2
        NOTE    6, %2, %str(%1)
%endmacro

; NEEDS avx2: on a CPU without it the benchmark is `unsupported`. kernel/core/cpu/features.cpp has the names.
%macro NEEDS 1
        NOTE    7, 0, %str(%1)
%endmacro

%macro BEGIN 0
  section .text
  global _start
  _start:
%endmacro

; exit(0). The last of its instructions is a system call, which is a taken, far branch.
EXIT_INSTRUCTIONS equ 3
%macro EXIT 0
  %if __?BITS?__ == 64
        mov     eax, 60
        xor     edi, edi
        syscall
  %else
        mov     eax, 1
        xor     ebx, ebx
        int     0x80
  %endif
%endmacro
