; "loop" is entered 3 times, and holds a move and 10 turns of 2 instructions. "empty" holds nothing.
%include "barecount.h"

global _start
_start:
%rep 3
        BARECOUNT_FAST_BEGIN loop
        mov     ecx, 10
        dec     ecx
        jnz     $ - 2 + (__?BITS?__ == 32)
        BARECOUNT_FAST_END loop
%endrep
        BARECOUNT_FAST_BEGIN empty
        BARECOUNT_FAST_END empty
        mov     eax, 1
        xor     ebx, ebx
        int     0x80
