; Calls into UEFI's boot services, on the page tables, descriptor tables and stack that the firmware left.
; Both routines run at the kernel's physical address, the only one that the firmware maps.
default rel
global save_firmware_state, call_firmware

CR0_WP_BIT equ 16
TSS_BUSY   equ 2
FS_BASE    equ 0xC0000100
GS_BASE    equ 0xC0000101

struc State
  .gdt:   resb 16
  .idt:   resb 16
  .cr0:   resq 1
  .cr3:   resq 1
  .cr4:   resq 1
  .stack: resq 1
  .code:  resq 1
  .data:  resq 1
  .task:  resq 1
endstruc

%macro SAVE 1
        sgdt    [%1 + State.gdt]
        sidt    [%1 + State.idt]
        mov     rax, cr0
        mov     [%1 + State.cr0], rax
        mov     rax, cr3
        mov     [%1 + State.cr3], rax
        mov     rax, cr4
        mov     [%1 + State.cr4], rax
        mov     [%1 + State.stack], rsp
        mov     [%1 + State.code], cs
        mov     [%1 + State.data], ss
        str     [%1 + State.task]
%endmacro

%macro LOAD 1                           ; Keeps every register but R10, R11 and RSP.
        mov     r10, [%1 + State.cr0]
        btr     r10, CR0_WP_BIT         ; LTR writes to the GDT, which firmware may have made read-only.
        mov     cr0, r10
        mov     r10, [%1 + State.cr3]
        mov     cr3, r10
        lgdt    [%1 + State.gdt]
        mov     r10, [%1 + State.task]
        and     r10d, ~7
        jz      %%has_no_task           ; LTR takes no null selector. Such firmware never uses a TSS.
        mov     r11, [%1 + State.gdt + 2]
        and     byte [r11 + r10 + 5], ~TSS_BUSY
        ltr     r10w
  %%has_no_task:
        lidt    [%1 + State.idt]
        mov     r10, [%1 + State.cr0]
        mov     cr0, r10
        mov     r10, [%1 + State.cr4]
        mov     cr4, r10
        mov     ss, [%1 + State.data]
        mov     rsp, [%1 + State.stack]
        mov     ds, [%1 + State.data]
        mov     es, [%1 + State.data]
        push    qword [%1 + State.code]
        lea     r10, [%%loaded]
        push    r10
        retfq
  %%loaded:
%endmacro

; FS and GS hold what the last program left, which the firmware's GDT may lack. The kernel itself uses neither.
%macro SAVE_SEGMENT 2                   ; fs or gs, and the MSR of its base
        mov     ecx, %2
        rdmsr
        mov     [firmware_%1], eax
        mov     [firmware_%1 + 4], edx
        mov     [firmware_%1 + 8], %1
%endmacro

%macro LOAD_SEGMENT 2
        xor     eax, eax
        verr    [firmware_%1 + 8]       ; Firmware that never uses it may have left a selector of an earlier GDT.
        cmovz   eax, [firmware_%1 + 8]
        mov     %1, eax
        mov     ecx, %2
        mov     eax, [firmware_%1]
        mov     edx, [firmware_%1 + 4]
        wrmsr
%endmacro

section .text
save_firmware_state:
        SAVE    firmware
        SAVE_SEGMENT fs, FS_BASE
        SAVE_SEGMENT gs, GS_BASE
        ret

call_firmware:                          ; RDI: the function. RSI: the physical address of its ten arguments.
        SAVE    kernel
        LOAD    firmware
        LOAD_SEGMENT fs, FS_BASE
        LOAD_SEGMENT gs, GS_BASE
        and     rsp, -16
        mov     ecx, 10
.push:  push    qword [rsi + 8 * rcx - 8]
        loop    .push
        mov     rcx, [rsp]              ; Microsoft's ABI: four go in registers, and keep their room on the stack.
        mov     rdx, [rsp + 8]
        mov     r8, [rsp + 16]
        mov     r9, [rsp + 24]
        fninit                          ; UEFI Specification 2.10, 2.3.4: x87 and SSE are as after a reset.
        ldmxcsr [initial_mxcsr]
        sti
        call    rdi
        cli
        LOAD    kernel
        ret

section .rodata
initial_mxcsr: dd 0x1F80

section .bss
alignb 16
firmware:    resb State_size
kernel:      resb State_size
firmware_fs: resq 2                     ; The base, and the selector.
firmware_gs: resq 2
