#include "kernel/machine/arch/cores.h"

#include <atomic>

#include "kernel/machine/arch/descriptors.h"
#include "kernel/machine/arch/processor.h"

extern "C" const uint8_t core_start[], core_start_end[], core_entry[], boot_gdt[];

namespace barecount {
namespace {

using Signal = LocalApic::Signal;

// The last bytes of boot/core_start.asm.
struct [[gnu::packed]] CoreStart {
  uint16_t gdt_limit;
  uint32_t gdt;
  uint32_t target;
  uint16_t target_segment;
  uint32_t load_address;
};

// Of the other core. To wake the boot core it sends NMIs until those are acknowledged, and then it either
// requests a task or parks.
enum class Stage : uint32_t { Parked, Starting, Working, SendingNmis, Acknowledged, Requesting };

// Between the boot core and the one other core that is awake.
struct {
  CoreTask* task;
  KernelMap* map;
  unsigned number;
  uint32_t boot_apic_id;
  std::optional<uint32_t> thermal_smi;
  bool has_sent_init;
  LocalApic* apic;
  BootCoreTask* request;
  std::atomic<Stage> stage;
  uint8_t* start_page;
  std::array<uint8_t, 128> borrowed;  // What was there. boot/core_start.asm checks that it fits.
} mailbox;

void give_back_start_page() {
  std::copy(mailbox.borrowed.begin(), mailbox.borrowed.end(), mailbox.start_page);
}

void run_task(LocalApic& apic, CpuIo& io) {
  const CpuIdentity cpu = identify_cpu(io);
  Processor processor{io, cpu, apic};
  mailbox.task->run_on({mailbox.number, apic.id(), cpu, io, processor});
}

// An NMI that arrives just before the boot core's HLT wakes nothing, so it is sent until it is acknowledged.
void wake_boot_core() {
  mailbox.stage = Stage::SendingNmis;
  for (unsigned tries = 0; tries < 100 && mailbox.stage != Stage::Acknowledged; ++tries) {
    mailbox.apic->send(mailbox.boot_apic_id, Signal::Nmi);
    wait_until([] { return mailbox.stage == Stage::Acknowledged; }, 100);
  }
}

// Spinning here would take a share of the other core, if the two are threads of one.
void sleep_and_serve() {
  for (;;) {
    while (mailbox.stage == Stage::Working) asm volatile("hlt" : : : "memory");
    Stage expected = Stage::SendingNmis;
    mailbox.stage.compare_exchange_strong(expected, Stage::Acknowledged);
    wait_until([] { return mailbox.stage != Stage::Acknowledged; }, 1000);
    if (mailbox.stage != Stage::Requesting) return;
    mailbox.request->run();
    mailbox.stage = Stage::Working;
  }
}

}  // namespace

void run_on_boot_core(BootCoreTask& task) {
  if (mailbox.stage != Stage::Working) return task.run();
  mailbox.request = &task;
  wake_boot_core();
  delay(1);  // The last NMI must land before the firmware's IDT is loaded.
  mailbox.stage = Stage::Requesting;
  while (mailbox.stage != Stage::Working) asm volatile("pause");  // As long as the firmware takes.
}

bool has_taken_a_core_from_firmware() { return mailbox.has_sent_init; }

extern "C" [[noreturn]] void core_main() {
  mailbox.stage = Stage::Working;
  give_back_start_page();
  load_descriptor_tables();
  HardwareCpu io;
  LocalApic apic{io, *mailbox.map};
  apic.silence();
  if (mailbox.thermal_smi) apic.set_thermal_smi(*mailbox.thermal_smi);
  mailbox.apic = &apic;
  if (mailbox.map->combines_writes()) mailbox.map->allow_write_combining(io);
  run_task(apic, io);
  wake_boot_core();
  // The next core takes over this stack as soon as the store is seen.
  asm volatile("movl %1, %0; 1: hlt; jmp 1b"
               : "=m"(mailbox.stage)
               : "i"(static_cast<uint32_t>(Stage::Parked))
               : "memory");
  __builtin_unreachable();
}

MachineCores::MachineCores(const Core& boot_core, LocalApic& boot_apic, KernelMap& map,
                           std::optional<uint64_t> start_page)
    : boot_core_(boot_core), apic_(boot_apic), map_(map), start_page_(start_page) {
  apic_ids_.push_back(boot_core.apic_id);
}

// A CPU with no APIC has no other core.
void MachineCores::add_others(Bytes madt) {
  if (!apic_.is_present()) return;
  add_cores(madt, apic_ids_);
  knows_all_ = !madt.empty();
}

Status MachineCores::visit(unsigned number, CoreTask& task) {
  if (number == 0) {
    task.run_on(boot_core_);
    return Done{};
  }
  const uint32_t target = apic_ids_[number];
  const auto refuse = [&](std::string_view why) {
    return fail("core ", number, " (APIC ID ", target, ") did not start: ", why, ". Choose the boot core");
  };
  if (!start_page_) return refuse("the firmware left no memory below 1 MiB");
  if (!apic_.can_reach(target)) return refuse("its ID needs x2APIC mode, which the firmware left off");

  mailbox.task = &task;
  mailbox.map = &map_;
  mailbox.number = number;
  mailbox.boot_apic_id = boot_core_.apic_id;
  mailbox.thermal_smi = apic_.thermal_smi();
  mailbox.has_sent_init = true;
  mailbox.stage = Stage::Starting;
  install_start_code();
  const bool has_started = wake(target);
  has_started ? sleep_and_serve() : give_back_start_page();
  mailbox.stage = Stage::Parked;
  if (!has_started) return refuse("it did not answer");
  return Done{};
}

void MachineCores::install_start_code() {
  const auto physical = [&](const void* address) {
    return static_cast<uint32_t>(map_.physical_address(address));
  };
  const CoreStart start{4 * 8 - 1, physical(boot_gdt), physical(core_entry), 0x08,
                        static_cast<uint32_t>(map_.image().begin)};
  mailbox.start_page = map_.map({*start_page_, *start_page_ + kPageBytes}, Caching::Memory);
  std::copy_n(mailbox.start_page, mailbox.borrowed.size(), mailbox.borrowed.begin());
  uint8_t* const end = std::copy(+core_start, +core_start_end, mailbox.start_page);
  __builtin_memcpy(end - sizeof start, &start, sizeof start);
}

void MachineCores::send(uint32_t target, Signal signal, uint8_t vector) {
  apic_.send(target, signal, vector);
  wait_until([&] { return !apic_.is_sending(); }, 100);
}

// Intel SDM vol. 3A, "Typical BSP Initialization Sequence".
bool MachineCores::wake(uint32_t target) {
  const auto has_started = [] { return mailbox.stage != Stage::Starting; };
  const auto reset = [&] {
    send(target, Signal::Init);
    delay(10);
    send(target, Signal::EndInit);
  };
  reset();
  for (const unsigned milliseconds : {1U, 1000U}) {
    send(target, Signal::Startup, static_cast<uint8_t>(*start_page_ / kPageBytes));
    if (wait_until(has_started, milliseconds)) return true;
  }
  reset();  // It must not wake later, on the next core's stack.
  return false;
}

}  // namespace barecount
