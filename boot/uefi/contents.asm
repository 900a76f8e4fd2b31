; The data of the UEFI application.
global kernel_file, kernel_file_end

section .rodata align=16
kernel_file:
        incbin  "kernel64/kernel64.bin"
kernel_file_end:

; Shim refuses a file without this. Its SBAT.md gives the fields; the second is a generation, which revokes older ones.
section .sbat progbits alloc noexec nowrite
        db      "sbat,1,SBAT Version,sbat,1,https://github.com/rhboot/shim/blob/main/SBAT.md", 10
        db      "barecount,1,barecount,barecount,1,none", 10
