/* Either kernel: one segment, which the entry code maps at KERNEL_BASE wherever GRUB has put it. */
ENTRY(entry)

PHDRS { image PT_LOAD FLAGS(7); }

SECTIONS {
  . = KERNEL_BASE;
  kernel_begin = .;
  .text : AT(0x200000) {
    KEEP(*(.multiboot))
    *(.text .text.*)
    . = ALIGN(4096);
    KEEP(*(.cpu_access))
    . = ALIGN(4096);
  } :image
  kernel_code_end = .;
  .rodata : { *(.rodata .rodata.*) }
  .data : ALIGN(4096) { *(.data .data.*) }
  .init_array : { *(.init_array* .ctors*) }
  .bss : { *(.bss .bss.*) *(COMMON) }
  kernel_end = ALIGN(4096);
  /DISCARD/ : { *(.eh_frame .comment .note.*) }
}

ASSERT(SIZEOF(.init_array) == 0, "nothing runs dynamic initialisers in the kernel")
ASSERT(kernel_end - kernel_begin <= 0x400000, "the entry code maps 4 MiB of kernel")
