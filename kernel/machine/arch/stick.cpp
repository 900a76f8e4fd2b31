#include "kernel/machine/arch/stick.h"

namespace barecount {

Result<StickFile*> BootMedium::open(const BootInfo& info, Uefi* uefi, KernelMap& map, Range low_memory) {
  if (info.has_option("quiet")) return fail("the quiet entry takes USB away from the firmware");
  if (info.has_option("nosave")) return fail("this menu entry saves nothing");
  if constexpr (kLongMode) {
    if (const auto image = info.uefi_image(); uefi && image) return &uefi_file_.emplace(*uefi, *image);
  }
  if (info.is_uefi()) return fail("only the boot services of 64-bit UEFI can write, and this boot has none");
  const auto drive = info.boot_drive();
  if (!drive || drive->drive > UINT8_MAX) return fail("the BIOS did not say which drive it booted from");
  const auto place = BiosDisk::place_in(low_memory);
  if (!place) return fail("the BIOS left too little memory below 1 MiB");
  return &fat_file_.emplace(disk_.emplace(static_cast<uint8_t>(drive->drive), *place, map), drive->partition);
}

Stick::Stick(const BootFiles& files, const Result<StickFile*>& medium, const CpuIdentity& cpu,
             Firmware& firmware, Outputs& outputs, Cores& cores)
    : files_(files), firmware_(firmware), outputs_(outputs), cores_(cores) {
  const auto& slot = files.free_slot();
  if (slot || !files.used_slot_headers().empty()) setup_ = setup_checksum(cpu, files.plan_and_programs());
  if (files.settings().saving == Saving::Off) {
    why_no_writer_ = fail("the plan says 'save off'");
  } else if (!medium.ok()) {
    why_no_writer_ = medium.failure();
  } else if (slot) {
    path_ = slot->path;
    writer_.emplace(*medium.value(), slot->path, slot->bytes);
  } else if (files.used_slot_headers().empty()) {
    why_no_writer_ = fail("the stick has no slots in its results folder: write the image again");
  } else {
    why_no_writer_ =
        fail("the stick is full. Keep its results with barecount read, then write the image again");
  }
}

Status Stick::before_pass(const ProgressPoint& pass) {
  outputs_.show_pass(pass);
  return before(attempt_at(pass));
}

Status Stick::visit(unsigned number, CoreTask& task) {
  outputs_.show_status(Text<kScreenColumns>::of("Starting core ", number, ", and proving its counters"));
  TRY(before(number == 0 ? std::nullopt : std::optional{attempt_to_start(number)}));
  return cores_.visit(number, task);
}

// A failure to save does not stop the run. The writer keeps it for the end.
Status Stick::before(const std::optional<Attempt>& attempt) {
  if (auto hang = attempt ? find_hang(files_.used_slot_headers(), setup_, *attempt) : std::nullopt)
    return *hang;
  if (files_.settings().saving != Saving::EachPass) return Done{};
  outputs_.present();
  static_cast<void>(save(attempt));
  return Done{};
}

Status Stick::save(const std::optional<Attempt>& attempt) {
  if (!writer_) return why_no_writer_;
  const LineBuffer& records = outputs_.records();
  const SlotHeader header{
      .is_free = false, .has_overflowed = records.has_overflowed(), .setup = setup_, .attempt = attempt};
  Status status = Done{};
  firmware_.run([&] { status = writer_->save(header, records.text()); });
  return status;
}

Result<std::string_view> Stick::save_results() {
  TRY(save(std::nullopt));
  return path_;
}

}  // namespace barecount
