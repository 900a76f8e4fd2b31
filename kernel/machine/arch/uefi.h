// UEFI's services, on x86-64. UEFI Specification 2.10, chapters 7, 8, 12 and 13. The types of what is called
// are gnu-efi's, whose macros stay out of this header.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernel/core/plan/archive.h"
#include "kernel/machine/arch/kernel_map.h"
#include "kernel/machine/platform/boot_parameters.h"
#include "kernel/machine/save/stick_file.h"

namespace barecount {

class Uefi {
 public:
  Uefi(const UefiHandles& handles, KernelMap& map) : handles_(handles), map_(map) {}

  const UefiHandles& handles() const { return handles_; }
  bool has_secure_boot();
  Bytes find_rsdp();

  void stop_watchdog();
  void take_pending_interrupts();
  void reset_system(bool switches_off);
  // The firmware goes on with its next boot option.
  void exit_application();
  // After this only the memory that was granted is ours, and nothing more can be called.
  Status exit_boot_services();

  // Nothing uses memory that the firmware has not granted, and the firmware keeps enough to go on working.
  Status claim_memory(MemoryMap& claimed);
  // Below 4 GiB. Empty if there is no room.
  std::span<char> allocate(size_t bytes);
  // An executable page below 640 KiB.
  std::optional<uint64_t> allocate_start_page();
  // One there that can be borrowed, for firmware that has left none free.
  std::optional<uint64_t> low_page_in_use();

  // Its address is 0 if only copy_to_screen can draw there.
  std::optional<Framebuffer> find_screen();
  void set_screen_size(uint32_t width, uint32_t height);
  void copy_to_screen(const Framebuffer& picture);

  // A pointer from the firmware is a physical address, which the kernel's tables may not map.
  template <class T>
  T read(const T* in_firmware) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer.
    return read_at<T>(bytes_at(in_firmware, sizeof(T)), 0).value_or(T{});
  }
  Bytes bytes_at(const void* in_firmware, size_t size);
  uint64_t physical_address(const void* pointer) const;

  // Calls a member of a table or of a protocol. Pointers to the kernel's own memory become physical.
  template <class Function, class... Argument>
  requires std::is_invocable_v<Function*, Argument...> uint64_t call(Function* const* member,
                                                                     Argument... arguments) {
    return call_address(reinterpret_cast<uintptr_t>(read(member)), {word_of(arguments)...});
  }

 private:
  using Arguments = std::array<uint64_t, 10>;

  template <class T>
  uint64_t word_of(T value) const {
    if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
      return physical_address(value);
    } else {
      return static_cast<uint64_t>(value);
    }
  }
  uint64_t call_address(uint64_t function, const Arguments& arguments);

  UefiHandles handles_;
  KernelMap& map_;
  void* graphics_ = nullptr;
};

// The volume that the application or GRUB was loaded from, through the file protocol. A file's handle is
// gnu-efi's EFI_FILE*.
class UefiVolume {
 public:
  class Visitor {
   public:
    virtual Status visit(std::string_view path) = 0;

   protected:
    ~Visitor() = default;
  };

  // Paths are taken from `folder`, which is empty for the top.
  UefiVolume(Uefi& uefi, std::string_view folder);

  // The second time it has the firmware connect the device again, at the same place.
  Status mount();
  void wait_for_hotplug();
  // Never creates a file.
  Result<void*> open(std::string_view path, bool writes);
  void close(void* file);
  Result<uint64_t> size_of(void* file);
  Status read(void* file, uint64_t offset, std::span<char> bytes);
  Status write(void* file, uint64_t offset, std::span<const char> bytes);
  Status flush(void* file);

  // The first `most` bytes of a file, in memory of their own, and `name` beside them.
  Result<BootFile> load(std::string_view path, std::string_view name, uint64_t most = UINT64_MAX);
  // The files of a folder such as "/programs". It may be missing.
  Status list(std::string_view folder, Visitor& visitor);

 private:
  void reconnect();

  Uefi& uefi_;
  std::string_view folder_;
  void *device_ = nullptr, *root_ = nullptr;
  alignas(8) std::array<uint8_t, 512> device_path_{};  // The firmware frees its own when the device goes.
  bool has_device_path_ = false, has_mounted_ = false;
};

class UefiFile final : public StickFile {
 public:
  UefiFile(Uefi& uefi, std::string_view folder) : volume_(uefi, folder) {}

  Result<uint64_t> open(std::string_view path) override;
  Result<uint64_t> size() override { return volume_.size_of(file_); }
  Status read(uint64_t offset, std::span<char> bytes) override;
  Status write(uint64_t offset, std::span<const char> bytes) override;
  Status flush() override { return volume_.flush(file_); }
  void wait_for_hotplug() override { volume_.wait_for_hotplug(); }

 private:
  UefiVolume volume_;
  void* file_ = nullptr;
  uint64_t size_ = 0;
};

}  // namespace barecount
