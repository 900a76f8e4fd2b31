;/* Marks named regions for barecount, in C, C++ and NASM, for i386 and x86-64. docs/regions.md explains them.
;
;   C and C++                        NASM
;   BARECOUNT_BEGIN("sort");         BARECOUNT_BEGIN "sort"        a system call at each end
;   BARECOUNT_END();                 BARECOUNT_END
;   BARECOUNT_FAST_BEGIN(inner);     BARECOUNT_FAST_BEGIN inner    RDPMC at each end; needs SSE2
;   BARECOUNT_FAST_END(inner);       BARECOUNT_FAST_END inner
;
; In NASM every macro may change the flags, EAX, ECX and EDX, and also EBX on i386, or RSI, RDI and R11 on x86-64.
; The semicolon that starts this file hides this comment from NASM, and is an empty declaration in C.
;
; A marker is prctl(PR_TASK_PERF_EVENTS_ENABLE, kind, address) or prctl(PR_TASK_PERF_EVENTS_DISABLE). A fast
; region's address is that of this record, and its name follows:
;   0 counter for RDPMC   4 times begun   8 times ended   12 low half at the start   16 rough start   24 total
%ifndef BARECOUNT_H
%define BARECOUNT_H

%macro BARECOUNT_START_CALL 2
  %if __?BITS?__ == 64
        lea     rdx, [rel %2]
        mov     esi, %1
        mov     edi, 32
        mov     eax, 157
        syscall
  %else
        mov     edx, %2
        mov     ecx, %1
        mov     ebx, 32
        mov     eax, 172
        int     0x80
  %endif
%endmacro

%macro BARECOUNT_BEGIN 1
  [section .rodata]
  %%name: db    %1, 0
  __?SECT?__
        BARECOUNT_START_CALL 0x62637231, %%name
%endmacro

%macro BARECOUNT_END 0
  %if __?BITS?__ == 64
        mov     edi, 31
        mov     eax, 157
        syscall
  %else
        mov     ebx, 31
        mov     eax, 172
        int     0x80
  %endif
%endmacro

%macro BARECOUNT_FIELDS 1
  %if __?BITS?__ == 64
    %define BARECOUNT_AT(offset) [rel ..@barecount_%1 + offset]
  %else
    %define BARECOUNT_AT(offset) [..@barecount_%1 + offset]
  %endif
%endmacro

%macro BARECOUNT_FAST_BEGIN 1
  %ifndef BARECOUNT_HAS_%1
    %define BARECOUNT_HAS_%1
    [section .data]
        align   64
    ..@barecount_%1:
        dd      -1, 0, 0, 0, 0, 0, 0, 0
        db      %str(%1), 0
    __?SECT?__
  %endif
        BARECOUNT_FIELDS %1
        cmp     dword BARECOUNT_AT(0), -1
        jne     %%known
        BARECOUNT_START_CALL 0x62637232, ..@barecount_%1
  %%known:
        inc     dword BARECOUNT_AT(4)
        mov     ecx, BARECOUNT_AT(0)
        rdpmc
        mov     BARECOUNT_AT(16), eax
        mov     BARECOUNT_AT(20), edx
        lfence
        rdpmc
        mov     BARECOUNT_AT(12), eax
%endmacro

%macro BARECOUNT_FAST_END 1
        BARECOUNT_FIELDS %1
        mov     ecx, BARECOUNT_AT(0)
        lfence
        rdpmc
        sub     eax, BARECOUNT_AT(16)
        sbb     edx, BARECOUNT_AT(20)
        mov     ecx, BARECOUNT_AT(12)
        sub     ecx, BARECOUNT_AT(16)
        sub     eax, ecx
        sbb     edx, 0
        add     BARECOUNT_AT(24), eax
        adc     BARECOUNT_AT(28), edx
        inc     dword BARECOUNT_AT(8)
%endmacro

%endif
%if 0
*/
#ifndef BARECOUNT_H
#define BARECOUNT_H

/* Each end is one asm statement, so the compiler cannot put its own code among the marker's instructions. */
#ifdef __x86_64__
#define BARECOUNT_START_CALL(kind, address)                                                 \
  __asm__ __volatile__("mov $32, %%edi; mov $157, %%eax; syscall" : : "S"(kind), "d"(address) \
                       : "rax", "rdi", "rcx", "r11", "cc", "memory")
#define BARECOUNT_END()                                             \
  __asm__ __volatile__("mov $31, %%edi; mov $157, %%eax; syscall" : : \
                       : "rax", "rdi", "rcx", "r11", "cc", "memory")
#else
#define BARECOUNT_START_CALL(kind, address)                                                   \
  __asm__ __volatile__("mov $32, %%ebx; mov $172, %%eax; int $0x80" : : "c"(kind), "d"(address) \
                       : "eax", "ebx", "cc", "memory")
#define BARECOUNT_END() \
  __asm__ __volatile__("mov $31, %%ebx; mov $172, %%eax; int $0x80" : : : "eax", "ebx", "cc", "memory")
#endif

#define BARECOUNT_BEGIN(name) BARECOUNT_START_CALL(0x62637231, &(name)[0])

/* Both ends of a fast region stand in one block of one function. */
#define BARECOUNT_FAST_BEGIN(name)                                                                      \
  static struct {                                                                                       \
    unsigned words[8];                                                                                  \
    char text[sizeof #name];                                                                            \
  } barecount_##name __attribute__((aligned(64))) = {{~0u, 0, 0, 0, 0, 0, 0, 0}, #name};                \
  if (barecount_##name.words[0] == ~0u) BARECOUNT_START_CALL(0x62637232, &barecount_##name);            \
  unsigned* barecount_at_##name = barecount_##name.words;                                               \
  __asm__ __volatile__("incl 4(%0); mov (%0), %%ecx; rdpmc; mov %%eax, 16(%0); mov %%edx, 20(%0);"      \
                       "lfence; rdpmc; mov %%eax, 12(%0)"                                               \
                       : "+S"(barecount_at_##name) : : "eax", "ecx", "edx", "cc", "memory")

#define BARECOUNT_FAST_END(name)                                                                        \
  __asm__ __volatile__("mov (%0), %%ecx; lfence; rdpmc; sub 16(%0), %%eax; sbb 20(%0), %%edx;"          \
                       "mov 12(%0), %%ecx; sub 16(%0), %%ecx; sub %%ecx, %%eax; sbb $0, %%edx;"         \
                       "add %%eax, 24(%0); adc %%edx, 28(%0); incl 8(%0)"                               \
                       : : "S"(barecount_at_##name) : "eax", "ecx", "edx", "cc", "memory")

#endif
/*
%endif
;*/
