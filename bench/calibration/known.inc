; The counts of a calibration program: `turns` turns of a loop, with `calls` system calls besides the exit.
%include "bench.inc"
%include "barecount.h"

%macro EXPECT_BRANCHES 2 ; turns, calls
  EXPECT conditional-branches, %1
  EXPECT far-branches,         %2 + 1
  EXPECT branches,             %1 + %2 + 1
  %if %1 == 0
    EXPECT taken-branches,     %2 + 1
  %else
    EXPECT taken-branches,     %1 - 1 + %2 + 1
  %endif
%endmacro

%macro EXPECT_NO_DATA 0
  EXPECT loads,           0
  EXPECT stores,          0
  EXPECT fp-instructions, 0
  EXPECT flops,           0
%endmacro

%macro EXPECT_NOTHING 0
  EXPECT instructions,         0
  EXPECT branches,             0
  EXPECT conditional-branches, 0
  EXPECT taken-branches,       0
  EXPECT far-branches,         0
  EXPECT_NO_DATA
%endmacro

; brk(0) changes nothing. Must equal kCalibrationCalls in kernel/core/engine/known_programs.h.
CALLS equ 16
%macro CALL_PROGRAM 2+ ; the number of brk, the instruction that traps
  EXPECT instructions, 2 + 2 * CALLS + EXIT_INSTRUCTIONS
  EXPECT_BRANCHES 0, CALLS
  EXPECT_NO_DATA
  BEGIN
        xor     ebx, ebx
        xor     edi, edi
  %rep CALLS
        mov     eax, %1
        %2
  %endrep
        EXIT
%endmacro
