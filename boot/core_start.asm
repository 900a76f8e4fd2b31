; Where another core wakes, in real mode. It is copied to a page below 1 MiB; CoreStart in kernel/machine/arch/cores.cpp
; is the layout of its last bytes.
global core_start, core_start_end

section .rodata
bits 16
core_start:
        cli
        cld
        mov     ebp, [cs:.load_address - core_start]
        o32 lgdt [cs:.gdt_register - core_start]
        mov     eax, 0x11               ; Protected mode, with the caches on: reset leaves them off.
        mov     cr0, eax
        mov     ax, 0x18
        mov     ds, ax
        mov     es, ax
        mov     ss, ax
        jmp     far dword [cs:.target - core_start]
.gdt_register:  dw 0
                dd 0
.target:        dd 0
                dw 0
.load_address:  dd 0
core_start_end:
        times   128 - ($ - core_start) db 0 ; It must fit in what the kernel saves of that page.
