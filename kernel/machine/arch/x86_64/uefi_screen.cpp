#include <bit>

#include "kernel/machine/arch/x86_64/uefi_tables.h"

namespace barecount {
namespace {

using Graphics = EFI_GRAPHICS_OUTPUT_PROTOCOL;

// A display that the console uses comes first, and then one with a linear buffer. A handle with no device
// path stands for all displays at once, and may have no buffer where a display has.
unsigned preference_for(Uefi& uefi, EFI_HANDLE handle, Graphics* graphics) {
  const EFI_GRAPHICS_OUTPUT_PROTOCOL_MODE mode = uefi.read(uefi.read(&graphics->Mode));
  const bool is_linear = mode.FrameBufferBase != 0 && uefi.read(mode.Info).PixelFormat < PixelBltOnly;
  const bool is_display = is_linear || has_protocol(uefi, handle, EFI_DEVICE_PATH_PROTOCOL_GUID);
  return (is_display && has_protocol(uefi, handle, kConsoleOutDeviceGuid) ? 2U : 0U) + (is_linear ? 1U : 0U);
}

Graphics* find_graphics(Uefi& uefi) {
  EFI_GUID guid = EFI_GRAPHICS_OUTPUT_PROTOCOL_GUID;
  std::array<EFI_HANDLE, 32> handles{};
  UINTN bytes = sizeof handles;
  uefi.call(&boot_services(uefi)->LocateHandle, ByProtocol, &guid, nullptr, &bytes, handles.data());
  auto* best = find_protocol<Graphics>(uefi, guid);
  unsigned best_preference = 0;
  for (EFI_HANDLE handle : handles) {
    auto* const graphics = protocol_of<Graphics>(uefi, handle, guid);
    const unsigned preference = graphics ? preference_for(uefi, handle, graphics) : 0;
    if (preference <= best_preference) continue;
    best = graphics;
    best_preference = preference;
  }
  return best;
}

Framebuffer::Channel channel_of(uint32_t mask) {
  return {static_cast<uint8_t>(std::countr_zero(mask)), static_cast<uint8_t>(std::popcount(mask))};
}

}  // namespace

std::optional<Framebuffer> Uefi::find_screen() {
  auto* const graphics = find_graphics(*this);
  if (!graphics) return std::nullopt;
  graphics_ = graphics;
  const EFI_GRAPHICS_OUTPUT_PROTOCOL_MODE mode = read(read(&graphics->Mode));
  const EFI_GRAPHICS_OUTPUT_MODE_INFORMATION info = read(mode.Info);
  const bool is_linear = mode.FrameBufferBase != 0 && info.PixelFormat < PixelBltOnly;
  EFI_PIXEL_BITMASK masks{0xFF'0000, 0xFF00, 0xFF, 0xFF00'0000};
  if (info.PixelFormat == PixelRedGreenBlueReserved8BitPerColor) std::swap(masks.RedMask, masks.BlueMask);
  if (info.PixelFormat == PixelBitMask) masks = info.PixelInformation;
  const auto bits = static_cast<uint8_t>(
      std::bit_width(masks.RedMask | masks.GreenMask | masks.BlueMask | masks.ReservedMask));
  return Framebuffer{is_linear ? mode.FrameBufferBase : 0,
                     info.PixelsPerScanLine * ((bits + 7U) / 8),
                     info.HorizontalResolution,
                     info.VerticalResolution,
                     bits,
                     false,
                     {channel_of(masks.RedMask), channel_of(masks.GreenMask), channel_of(masks.BlueMask)}};
}

void Uefi::set_screen_size(uint32_t width, uint32_t height) {
  auto* const graphics = find_graphics(*this);
  const uint32_t modes = graphics ? read(read(&graphics->Mode)).MaxMode : 0;
  for (uint32_t number = 0; number < modes; ++number) {
    UINTN bytes = 0;
    EFI_GRAPHICS_OUTPUT_MODE_INFORMATION* found = nullptr;
    if (call(&graphics->QueryMode, graphics, number, &bytes, &found) != EFI_SUCCESS) continue;
    const EFI_GRAPHICS_OUTPUT_MODE_INFORMATION info = read(found);
    if (info.HorizontalResolution == width && info.VerticalResolution == height &&
        call(&graphics->SetMode, graphics, number) == EFI_SUCCESS)
      return;
  }
}

void Uefi::copy_to_screen(const Framebuffer& picture) {
  auto* const graphics = static_cast<Graphics*>(graphics_);
  call(&graphics->Blt, graphics, reinterpret_cast<EFI_GRAPHICS_OUTPUT_BLT_PIXEL*>(picture.address),
       EfiBltBufferToVideo, 0, 0, 0, 0, picture.width, picture.height, 0);
}

}  // namespace barecount
