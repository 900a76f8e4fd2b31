; Turns a loop once for each byte of its input, of its first argument's file, and of its first variable.
%macro TURN_FOR_EACH_BYTE 0             ; of the descriptor in EDI
        lea     rsi, [rsp - 8192]
        mov     edx, 4096
        xor     eax, eax
        syscall
  %%turn:
        dec     eax
        jg      %%turn
%endmacro

global _start
_start: xor     edi, edi
        TURN_FOR_EACH_BYTE
        mov     rdi, [rsp + 16]
        xor     esi, esi
        mov     eax, 2
        syscall
        mov     edi, eax
        TURN_FOR_EACH_BYTE
        mov     rsi, [rsp + 32]
letter: lodsb
        test    al, al
        jnz     letter
        xor     edi, edi
        mov     eax, 60
        syscall
