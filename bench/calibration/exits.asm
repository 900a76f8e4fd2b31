; CPUID leaves the guest, even from ring 3. This gives the vmexits condition, and shows what an exit adds.
%include "calibration/known.inc"

PARAM exits, CALLS, 1, 1000000000

EXPECT      instructions,         1 + EXIT_INSTRUCTIONS
EXPECT_EACH instructions,         4
EXPECT      branches,             1
EXPECT_EACH branches,             1
EXPECT      conditional-branches, 0
EXPECT_EACH conditional-branches, 1
EXPECT      taken-branches,       -1 + 1
EXPECT_EACH taken-branches,       1
EXPECT      far-branches,         1
EXPECT      loads,                1
EXPECT      stores,               0
EXPECT      fp-instructions,      0
EXPECT      flops,                0

BEGIN
        mov     esi, [parameter]
.exit:  xor     eax, eax
        cpuid
        dec     esi
        jnz     .exit
        EXIT
