; The Multiboot2 header. Multiboot2 Specification 2.0, section 3.1.
%include "boot.inc"

MAGIC    equ 0xE85250D6
OPTIONAL equ 1

%macro TAG 2-* ; type, flags, 32-bit fields
        align   8, db 0
        dw      %1, %2
        dd      8 + 4 * (%0 - 2)
  %rep %0 - 2
        dd      %3
    %rotate 1
  %endrep
%endmacro

extern entry_from_uefi, kernel_code_end, kernel_end

section .multiboot progbits alloc align=8
header: dd      MAGIC, 0, header_end - header, 0x100000000 - (MAGIC + header_end - header)
        TAG     4, OPTIONAL, 2          ; Text mode will do.
        TAG     5, OPTIONAL, 0, 0, 32   ; So will any framebuffer. UEFI has nothing else.
%ifidn __?OUTPUT_FORMAT?__, elf64
  %ifndef PLAIN                         ; No menu option can undo these, and 32-bit UEFI must never see them.
        TAG     7, OPTIONAL             ; Keep UEFI's boot services, and enter in long mode.
        TAG     9, OPTIONAL, entry_from_uefi - KERNEL_BASE + LINK_ADDRESS
  %endif
        HIGHEST equ 0xFFFFFFFF
%else
        HIGHEST equ 0x37FFFFFF          ; The i386 kernel reaches its page tables through 896 MiB of window.
%endif
        ; GRUB would copy a kernel with a fixed address over the firmware's memory without a word.
        TAG     10, 0, LINK_ADDRESS, HIGHEST, 0x1000, 2
        TAG     0, 0
header_end:
        times   128 - ($ - header) db 0 ; With or without them, every symbol has the same address.

%ifidn __?OUTPUT_FORMAT?__, elf64       ; KernelLayout in boot/uefi/application.cpp.
        dd      entry_from_uefi - KERNEL_BASE, kernel_code_end - KERNEL_BASE, kernel_end - KERNEL_BASE
%endif
