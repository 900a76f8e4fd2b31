/* A UEFI application. Each section has its own pages, so that none need be both writable and executable. */
ENTRY(efi_main)

SECTIONS {
  . = __image_base__;
  image_base = .;
  . += 4096;
  .text : ALIGN(4096) { *(.text .text.*) }
  .rdata : ALIGN(4096) { *(.rodata .rodata.*) }
  .data : ALIGN(4096) { *(.data .data.* .bss .bss.*) }
  .sbat : ALIGN(4096) { *(.sbat) }
  /* Firmware takes a file with no relocations for one that cannot move. This block has two that do nothing. */
  .reloc : ALIGN(4096) { LONG(4096) LONG(12) LONG(0) }
  /DISCARD/ : { *(.eh_frame .comment .note.*) }
}
