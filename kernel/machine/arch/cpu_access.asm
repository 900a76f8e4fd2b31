; The only RDMSR, WRMSR, RDPMC and CPUID in the running kernel. If one of them faults, the handler skips it and
; sets the carry flag. They have a page to themselves, since an emulator runs a page with a breakpoint slowly.
global note_and_rdmsr, note_and_wrmsr, cpu_rdmsr, cpu_wrmsr, cpu_rdpmc, cpu_cpuid, last_msr

default abs

section .data
last_msr:                               ; For the fault screen: a machine check can come after its cause.
        dd      0

section .cpu_access progbits alloc exec
note_and_rdmsr:
        mov     [last_msr], ecx
cpu_rdmsr:
        rdmsr
        ret
note_and_wrmsr:
        mov     [last_msr], ecx
cpu_wrmsr:
        wrmsr
        ret
cpu_rdpmc:
        rdpmc
        ret
cpu_cpuid:
        cpuid
        ret
