; The printable ASCII of Spleen, by Frederic Cambus, which the build unpacks from Debian's fonts-spleen.
%macro FONT 3                           ; its size, the bytes of its PSF header, the bytes of a glyph
  %defstr FILE generated/spleen-%1.psfu
        global  font_%1
font_%1:
        incbin  FILE, %2 + ' ' * %3, ('~' - ' ' + 1) * %3
%endmacro

section .rodata
        FONT    8x16, 4, 16
        FONT    12x24, 32, 48
        FONT    16x32, 32, 64
