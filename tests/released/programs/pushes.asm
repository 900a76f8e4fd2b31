; A benchmark that uses each macro of bench.inc.
%include "bench.inc"

WIDTHS  64, 32
SUMMARY "Pushes and pops"
NEEDS   sse2

PARAM   turns, 1000, 1, 1_000_000

EXPECT      instructions, 1 + EXIT_INSTRUCTIONS
EXPECT_EACH instructions, 4
EXPECT      stores,       0
EXPECT_EACH stores,       1

BEGIN
        mov     ecx, [parameter]
.turn:  push    xax
        pop     xax
        dec     ecx
        jnz     .turn
        EXIT
