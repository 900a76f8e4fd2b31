#include "boot/uefi/handoff.h"
#include "kernel/machine/arch/loader.h"
#include "kernel/machine/arch/x86_64/uefi_tables.h"
#include "kernel/machine/platform/pe_file.h"
#include "kernel/machine/save/slot_format.h"

namespace barecount {
namespace {

Handoff handoff_at(uintptr_t address, KernelMap& map) {
  return *read_at<Handoff>({map.map({address, address + sizeof(Handoff)}, Caching::Memory), sizeof(Handoff)},
                           0);
}

// Nothing if the application has none.
std::optional<Result<std::span<char>>> find_archive(uint64_t image_base, KernelMap& map) {
  const uint8_t* const headers = map.map({image_base, image_base + kPageBytes}, Caching::Memory);
  const std::optional<PeFile> file = headers ? PeFile::open({headers, kPageBytes}) : std::nullopt;
  const std::optional<PeSection> section = file ? file->find_section(kArchiveSection) : std::nullopt;
  if (!section) return std::nullopt;
  const uint64_t begin = image_base + section->virtual_address;
  uint8_t* const bytes = map.map({begin, begin + section->virtual_size}, Caching::Memory);
  if (!bytes) return fail("the programs are too large for where the firmware has put them: select fewer");
  return std::span{reinterpret_cast<char*>(bytes), section->virtual_size};
}

// GRUB 2.06 makes a letter of each byte of its UTF-8.
Text<512> command_line_of(Uefi& uefi) {
  const EFI_LOADED_IMAGE image = loaded_image(uefi);
  const Bytes letters = uefi.bytes_at(image.LoadOptions, image.LoadOptionsSize);
  Text<512> line;
  for (size_t at = 0; read_at<uint16_t>(letters, at).value_or(0) != 0; at += 2)
    put(line, static_cast<char>(letters[at]));
  return line;
}

template <class Visit>
Status for_each_file(UefiVolume& volume, std::string_view folder, Visit visit) {
  struct Adapter final : UefiVolume::Visitor {
    explicit Adapter(Visit& its_visit) : each(its_visit) {}
    Status visit(std::string_view path) override { return each(path); }
    Visit& each;
  } adapter{visit};
  return volume.list(folder, adapter);
}

// As boot/grub.cfg does: the first sector of each used slot, and all of the first free one.
Status load_slots(UefiVolume& volume, BootFiles& files) {
  for (unsigned number = 1; number <= kLastSlotNumber; ++number) {
    const auto path = Text<32>::of('/', slot_path(number));
    const Result<BootFile> first = volume.load(path, Text<48>::of(kSlotHeaderPrefix, path), kSectorBytes);
    if (!first.ok()) continue;
    const auto header = SlotHeader::parse({first.value().bytes.data(), first.value().bytes.size()});
    if (header && header->is_free) return files.add(TRY(volume.load(path, path)));
    TRY(files.add(first.value()));
  }
  return Done{};
}

}  // namespace

bool ApplicationLoader::has_started(uintptr_t info_address, KernelMap& map) {
  return handoff_at(info_address, map).magic == Handoff::kMagic;
}

ApplicationLoader::ApplicationLoader(uintptr_t handoff_address, KernelMap& map) {
  const Handoff handoff = handoff_at(handoff_address, map);
  parameters_.is_uefi = true;
  Uefi& uefi =
      uefi_.emplace(parameters_.boot_services.emplace(UefiHandles{handoff.system_table, handoff.image}), map);
  archive_ = find_archive(handoff.image_base, map);
  parameters_.has_plan_inside = archive_.has_value();
  if (archive_ && archive_->ok()) parameters_.options.add(options_in_archive(archive_->value()));
  has_secure_boot_ = uefi.has_secure_boot();
  if (!has_secure_boot_) parameters_.options.add(command_line_of(uefi));

  parameters_.rsdp = uefi.find_rsdp();
  if (parameters_.options.svga) uefi.set_screen_size(800, 600);
  if (const auto screen = uefi.find_screen(); screen && screen->address != 0)
    parameters_.framebuffer = screen;
}

Status ApplicationLoader::load(BootFiles& files) {
  const BootOptions& options = parameters_.options;
  UefiVolume volume{*uefi_, options.staged ? kStagedFolder : ""};
  const Status mounted = options.readonly ? fail("the application has no plan inside it") : volume.mount();
  if (mounted.ok()) {
    if (const Status slots = load_slots(volume, files); !slots.ok()) files.warn(slots.reason());
  }
  // Firmware that put this entry first in its boot order would otherwise never get back to Linux.
  if (options.staged && !files.free_slot()) uefi_->exit_application();

  if (archive_) return archive_->ok() ? files.add({kArchivePath, archive_->value()}) : archive_->failure();
  // A plan can write to any address, so a signature that does not cover it must not be enough.
  if (has_secure_boot_)
    return fail(
        "under Secure Boot the plan must be inside the signed file: turn Secure Boot off, or use barecount "
        "image --sign-key");
  return mounted.ok() ? load_plan_and_programs(volume, files) : mounted;
}

Status ApplicationLoader::load_plan_and_programs(UefiVolume& volume, BootFiles& files) const {
  // The plan says what is missing, so one file that cannot be loaded does not stop the others.
  const auto load = [&](std::string_view path) -> Status {
    const Result<BootFile> file = volume.load(path, path);
    if (file.ok()) return files.add(file.value());
    files.warn(file.reason());
    return Done{};
  };
  const auto load_from = [&](std::string_view folder, auto is_wanted) {
    return for_each_file(volume, folder,
                         [&](std::string_view path) { return is_wanted(path) ? load(path) : Done{}; });
  };
  TRY(load_from("", [](std::string_view path) { return is_plan_name(path) || is_event_file_name(path); }));
  TRY(load_from("/programs", [](std::string_view path) { return path.find("/.") == path.npos; }));
  TRY(load_from("/boot", [](std::string_view path) { return equal_ignoring_case(path, kArchivePath); }));
  const std::string_view suite = parameters_.options.suite;
  return suite.empty() ? Done{} : files.add(TRY(volume.load(suite, suite)));
}

}  // namespace barecount
