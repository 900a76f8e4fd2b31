; Down to real mode, int 13h, and back, from either kernel. kernel/machine/arch/bios_disk.cpp copies it to the start of a
; 64 KiB segment below 1 MiB, and calls it there with that address. Intel SDM vol. 3A, "Mode Switching".
global bios_call, bios_call_end

REGISTERS equ 0x7F00                    ; AX, BX, CX, DX, SI and the flags, with the stack below them
EFER      equ 0xC0000080
EFER_LME  equ 8
CODE16    equ 0x08
KERNEL_CODE equ 0x10
KERNEL_DATA equ 0x18
DATA16    equ 0x20

%define OFFSET(label) (label - bios_call)
%ifidn __?OUTPUT_FORMAT?__, elf64
  %define LONG_MODE 1
  %define WIDTH 64
  %define NATIVE(name) r %+ name
  %define FLAT_CODE 0x00AF9B000000FFFF
%else
  %define LONG_MODE 0
  %define WIDTH 32
  %define NATIVE(name) e %+ name
  %define FLAT_CODE 0x00CF9B000000FFFF
%endif
%define HERE(label) NATIVE(bx) + OFFSET(label)

%macro SET_DATA_SEGMENTS 1
        mov     ax, %1
        mov     ds, ax
        mov     es, ax
        mov     fs, ax
        mov     gs, ax
        mov     ss, ax
%endmacro

%macro SET_LONG_MODE 1                  ; btr or bts
  %if LONG_MODE
        mov     ecx, EFER
        rdmsr
        %1      eax, EFER_LME
        wrmsr
  %endif
%endmacro

%macro SAVE_CONTROL 1
        mov     NATIVE(ax), cr%1
        mov     [HERE(control) + 4 * %1], eax
%endmacro

%macro EACH 2-*                         ; push or pop, and the registers in that order
  %define OPERATION %1
  %rep %0 - 1
    %rotate 1
        OPERATION %1
  %endrep
%endmacro

section .rodata
bios_call:
%if LONG_MODE
        EACH    push, rbx, rbp, r12, r13, r14, r15
        mov     ebx, edi
%else
        EACH    push, ebx, ebp, esi, edi
        mov     ebx, [esp + 5 * 4]
%endif
        mov     [HERE(stack)], NATIVE(sp)
        sgdt    [HERE(kernel_gdt)]
        sidt    [HERE(kernel_idt)]
        SAVE_CONTROL 0
        SAVE_CONTROL 3
        SAVE_CONTROL 4
        or      [HERE(gdt) + CODE16 + 2], ebx
        or      [HERE(gdt) + DATA16 + 2], ebx
        lea     eax, [HERE(gdt)]
        mov     [HERE(gdt_register) + 2], eax
        lea     eax, [HERE(back)]
        mov     [HERE(way_back)], eax
        mov     eax, ebx
        shr     eax, 4
        mov     [HERE(way_down) + 2], ax
        lgdt    [HERE(gdt_register)]
        jmp     far dword [HERE(way_to_16)]

bits 16
narrow: SET_DATA_SEGMENTS DATA16
        mov     esp, REGISTERS
        mov     eax, 0x11               ; Paging off.
        mov     cr0, eax
        SET_LONG_MODE btr
        xor     eax, eax
        mov     cr4, eax
        lidt    [OFFSET(vector_table)]
        mov     al, 0x10                ; Protection off.
        mov     cr0, eax
        jmp     far [OFFSET(way_down)]

real:   SET_DATA_SEGMENTS cs
        EACH    pop, ax, bx, cx, dx, si
        mov     sp, REGISTERS
        stc
        sti
        int     0x13
        cli
        mov     sp, REGISTERS + 12
        pushf
        EACH    push, si, dx, cx, bx, ax
        cld
        o32 lgdt [cs:OFFSET(gdt_register)]
        mov     eax, 0x11
        mov     cr0, eax
        jmp     CODE16:OFFSET(.protected)
.protected:
        mov     eax, [cs:OFFSET(control) + 4 * 4]
        mov     cr4, eax
        mov     eax, [cs:OFFSET(control) + 4 * 3]
        mov     cr3, eax
        SET_LONG_MODE bts
        mov     eax, [cs:OFFSET(control)]
        mov     cr0, eax
        SET_DATA_SEGMENTS KERNEL_DATA
        mov     ebx, [cs:OFFSET(way_back)]
        jmp     far dword [cs:OFFSET(way_back)]

bits WIDTH
back:   sub     ebx, OFFSET(back)
        mov     NATIVE(sp), [HERE(stack)]
        lgdt    [HERE(kernel_gdt)]
        lidt    [HERE(kernel_idt)]
%if LONG_MODE
        EACH    pop, r15, r14, r13, r12, rbp, rbx
%else
        EACH    pop, edi, esi, ebp, ebx
%endif
        ret

gdt:            dq 0, 0x00009B000000FFFF, FLAT_CODE, 0x00CF93000000FFFF, 0x000093000000FFFF
gdt_register:   dw 5 * 8 - 1
                dq 0
vector_table:   dw 0x3FF, 0, 0
way_to_16:      dd OFFSET(narrow), CODE16
way_down:       dw OFFSET(real), 0
way_back:       dd 0, KERNEL_CODE
kernel_gdt:     dq 0, 0
kernel_idt:     dq 0, 0
stack:          dq 0
control:        times 5 dd 0            ; CR0, CR3 and CR4, by their numbers
bios_call_end:
