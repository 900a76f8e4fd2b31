%include "bench.inc"

WIDTHS  64, 32
SUMMARY "Many kinds of plain work in one loop over 64 pages, so that most events count something"

PAGES   equ 64
PARAM   turns, 40_000, 1, 1_000_000_000

; Every x86-64 CPU has SSE2. There is no rep and no lock, which many CPUs miscount.
SSE_INSTRUCTIONS equ 4 * (__?BITS?__ == 64)

EXPECT      instructions,         4 + EXIT_INSTRUCTIONS
EXPECT_EACH instructions,         10 + 4 + 4 + 11 + SSE_INSTRUCTIONS
EXPECT      branches,             1
EXPECT_EACH branches,             9
EXPECT      conditional-branches, 0
EXPECT_EACH conditional-branches, 3
EXPECT      taken-branches,       -1 + 1
EXPECT_EACH taken-branches,       8
EXPECT      far-branches,         1
EXPECT      loads,                1
EXPECT_EACH loads,                4 + 1 + 2             ; mov, fld, ret
EXPECT      stores,               0
EXPECT_EACH stores,               2 + 1 + 2             ; mov, fstp, call
EXPECT      fp-instructions,      0
EXPECT_EACH fp-instructions,      4

BEGIN
        mov     ecx, [parameter]
        lea     xsi, [.indirect]
        lea     xdi, [leaf]
        mov     ebp, 7

.turn:  mov     ebx, ecx                ; 10 for memory
        and     ebx, PAGES - 1
        shl     ebx, 12
        add     ebx, memory
        mov     eax, [xbx]
        movzx   edx, byte [xbx + 128]
        mov     edx, [xbx + 254]        ; It crosses a cache line.
        mov     edx, [xsp]
        mov     [xbx + 512], ecx
        mov     [xsp - 64], cx

        imul    eax, ecx, 3             ; 4 for integers
        xor     edx, edx
        div     ebp
        nop

        fld     qword [xbx + 1024]      ; 4 for the x87, on zeros
        fadd    st0, st0
        fmul    st0, st0
        fstp    qword [xbx + 2048]
%if SSE_INSTRUCTIONS
        addsd   xmm0, xmm1
        mulss   xmm2, xmm3
        addpd   xmm4, xmm5
        mulps   xmm6, xmm7
%endif
        xor     eax, eax                ; 11 for branches, with the two rets
        jnz     .never
        jz      .zero
.never: ud2
.zero:  jmp     .direct
        ud2
.direct:
        jmp     xsi
        ud2
.indirect:
        call    leaf
        call    xdi
        dec     ecx
        jnz     .turn
        EXIT

leaf:   ret

section .bss
alignb 4096
memory: resb    PAGES * 4096
