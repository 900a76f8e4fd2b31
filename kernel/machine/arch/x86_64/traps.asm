; Into a program and back. Its traps fill its TrapFrame, and return from run_in_ring3 or run_in_ring0.
%define POINTER dq
%include "vectors.inc"
default rel

%define PROGRAM_REGISTERS rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
%define CALLEE_SAVED      rbx, rbp, r12, r13, r14, r15
FRAME_BYTES    equ 22 * 8
SYSCALL_VECTOR equ 256                  ; kSyscallVector in trap_frame.h

extern on_ring0_trap, nmi_count
global run_in_ring3, run_in_ring0, back_from_ring0, syscall_entry, syscall_entry_32

section .text
run_in_ring0:                           ; RSI: an IDT whose gates switch to the frame's stack even in ring 0.
        sidt    [kernel_idt]
        lidt    [rsi]
        call    run_in_ring3
back_from_ring0:
        lidt    [kernel_idt]
        ret

run_in_ring3:                           ; RDI: the frame, which ends where the TSS's stack begins.
        PUSH_ALL CALLEE_SAVED
        mov     [kernel_stack], rsp
        lea     rax, [rdi + FRAME_BYTES]
        mov     [frame_end], rax
        mov     rsp, rdi
resume: POP_ALL PROGRAM_REGISTERS
        cmp     qword [rsp], SYSCALL_VECTOR
        je      .by_sysret
        add     rsp, 16
        iretq
.by_sysret:
        mov     rsp, [rsp + 5 * 8]
        o64 sysret

%macro SYSCALL_ENTRY 1                  ; SYSCALL switches no stack and pushes nothing.
        mov     [program_stack], rsp
        mov     rsp, [frame_end]
        PUSH_ALL 0x2B, qword [program_stack], r11, 0x33, rcx, 0, %1
        jmp     trap
%endmacro

syscall_entry:
        SYSCALL_ENTRY SYSCALL_VECTOR
syscall_entry_32:                       ; Only AMD has it, and only Linux's vDSO can use it: an invalid opcode.
        SYSCALL_ENTRY 6

debug_trap:                             ; On a stack of its own. The program's traps move to the program's frame.
        cmp     qword [rsp], 0          ; The kernel's addresses are negative.
        jl      .push_vector
        push    rax
        mov     rax, rsp
        mov     rsp, [frame_end]
        PUSH_ALL qword [rax + 40], qword [rax + 32], qword [rax + 24], qword [rax + 16], qword [rax + 8]
        mov     rax, [rax]
.push_vector:
        PUSH_ALL 0, 1
trap:   PUSH_ALL PROGRAM_REGISTERS
        cld
        lea     rax, [rsp + FRAME_BYTES]
        cmp     rax, [frame_end]        ; The kernel's own traps, and all aborts, come on other stacks.
        jne     .in_kernel
        mov     rsp, [kernel_stack]
        POP_ALL CALLEE_SAVED
        ret
.in_kernel:
        mov     rdi, rsp
        call    on_ring0_trap
        jmp     resume

nmi:    inc     dword [nmi_count]
        iretq

section .bss
kernel_stack:  resq 1
program_stack: resq 1
frame_end:     resq 1
kernel_idt:    resb 10
