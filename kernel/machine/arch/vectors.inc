; The 256 entry points of the IDT, and their table. Each leaves an error code and its vector on the stack.
global vector_table

section .text
%assign vector 0
%rep 256
  global vector_%+vector
  vector_%+vector:
  %if vector == 1
        jmp     debug_trap
  %elif vector == 2
        jmp     nmi
  %else
    %if !(vector == 8 || (vector >= 10 && vector <= 14) || vector == 17 || vector == 21 || vector == 29 || vector == 30)
        push    0
    %endif
        push    vector
        jmp     trap
  %endif
  %assign vector vector + 1
%endrep

section .rodata
align 8
vector_table:
%assign vector 0
%rep 256
        POINTER vector_%+vector
  %assign vector vector + 1
%endrep

%macro PUSH_ALL 1-*
  %rep %0
        push    %1
    %rotate 1
  %endrep
%endmacro

%macro POP_ALL 1-*
  %rep %0
    %rotate -1
        pop     %1
  %endrep
%endmacro
