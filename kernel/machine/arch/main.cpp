// From the entry code to the plan: IDT and screen, memory, silence, measure, save, show.
#include "kernel/core/results/machine.h"
#include "kernel/machine/arch/boot_memory.h"
#include "kernel/machine/arch/descriptors.h"
#include "kernel/machine/arch/fault.h"
#include "kernel/machine/arch/processor.h"
#include "kernel/machine/arch/quiet.h"
#include "kernel/machine/arch/stick.h"
#include "kernel/machine/platform/tick_rate.h"

extern "C" const uint64_t known_program_files[];

namespace barecount {

extern "C" [[noreturn]] void kernel_main(uintptr_t info_address, uintptr_t load_address) {
  load_descriptor_tables();
  KernelMap map{load_address};
  HardwareCpu io;
  HardwareBoard board;
  Outputs outputs{board, map};
  Reporter& report = outputs.report();
  send_faults_to(outputs);
  BootMemory memory{info_address, map};
  const BootInfo& info = memory.info();
  outputs.open_screen(info.framebuffer(), io);

  static BootFiles::ModuleList modules;
  BootFiles files{modules};
  const Status has_plan = memory.load(files);
  const Acpi acpi{info.acpi_root_pointer(), map};
  outputs.configure(files.settings(), acpi.find("SPCR"));
  Frames frames = memory.take_frames();
  const size_t slot_bytes = files.free_slot() ? files.free_slot()->bytes.size() : kSlotBytes;
  outputs.take_memory(frames, slot_bytes - std::min(slot_bytes, kSectorBytes));

  const CpuIdentity cpu = identify_cpu(io);
  const auto ticks_per_second = find_ticks_per_second(cpu, io, acpi.find("FACP"), board);
  LocalApic apic{io, map};
  Firmware firmware{apic, memory.uefi()};
  if (memory.uefi()) outputs.draw_through(firmware, *memory.uefi(), frames);
  Processor processor{io, cpu, apic};
  MachineRecord machine = machine_record(cpu, processor.widest());
  machine.firmware = info.is_uefi() ? "uefi" : "bios";
  machine.boot_services = info.has_boot_services();
  machine.memory = frames.free_bytes();
  machine.apic = apic.mode();
  machine.tsc_hz = ticks_per_second;
  report.add(machine);

  const Core boot_core{0, apic.id(), cpu, io, processor};
  MachineCores cores{boot_core, apic, info.has_option("onecore") ? Bytes{} : acpi.find("APIC"), map,
                     memory.low_memory()};
  BootMedium medium;
  Stick stick{files, medium.open(info, memory.uefi(), map, memory.low_memory()), cpu, firmware, outputs,
              cores};
  outputs.finish_with(stick, ticks_per_second);
  if (info.has_option("quiet")) {
    outputs.show_status("Taking USB from the firmware, and halting the other cores");
    make_quiet(board, map, cores, report);
  }

  if (!files.warning().empty()) report.error(files.warning());
  static KnownPrograms known;
  if (!known.load(known_program_files).ok()) stop("the kernel's file is damaged: write the image again");
  if (has_plan.ok()) {
    run_plan({machine, known, report, stick}, Modules{files.plan_and_programs()}, frames, stick);
  } else {
    report.error(has_plan.reason());
  }
  outputs.finish();
}

}  // namespace barecount
