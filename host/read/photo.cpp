#include <fmt/core.h>
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <zbar.h>

#include <memory>

#include "host/errors.h"
#include "host/read/qr_pages.h"
#include "host/system/signals.h"
#include "kernel/machine/screen/code_pages.h"

namespace barecount {
namespace {

constexpr int64_t kMaxPixels = 256'000'000;

bool is_supported_format(std::string_view start) {
  return start.starts_with("\x89PNG") || start.starts_with("\xFF\xD8\xFF") || start.starts_with("P6\n");
}

bool is_unsupported_format(std::string_view start) {
  return start.size() >= 12 && ((start[0] == '\0' && start.substr(4, 4) == "ftyp") ||
                                (start.starts_with("RIFF") && start.substr(8, 4) == "WEBP"));
}

std::vector<std::string> scan(const Picture& picture) {
  zbar::ImageScanner scanner;
  scanner.set_config(zbar::ZBAR_NONE, zbar::ZBAR_CFG_ENABLE, 0);
  scanner.set_config(zbar::ZBAR_QRCODE, zbar::ZBAR_CFG_ENABLE, 1);
  const auto columns = static_cast<unsigned>(picture.width), rows = static_cast<unsigned>(picture.height);
  zbar::Image image{columns, rows, "Y800", picture.grey.data(), picture.grey.size()};
  scanner.scan(image);
  std::vector<std::string> texts;
  for (auto symbol = image.symbol_begin(); symbol != image.symbol_end(); ++symbol) {
    if (symbol->get_data().starts_with(kCodePageStart)) texts.push_back(symbol->get_data());
  }
  return texts;
}

}  // namespace

bool is_photo(std::string_view start) { return is_supported_format(start) || is_unsupported_format(start); }

std::vector<std::string> codes_in(std::string_view file, const std::string& name) {
  if (is_unsupported_format(file))
    throw InputError{name + " is HEIC, WebP or a film: export the pictures as JPEG or PNG"};
  const auto* const bytes = reinterpret_cast<const uint8_t*>(file.data());
  const auto size = static_cast<int>(file.size());
  int width = 0, height = 0;
  if (stbi_info_from_memory(bytes, size, &width, &height, nullptr) && int64_t{width} * height > kMaxPixels) {
    throw InputError{
        fmt::format("{} has more than {} million pixels: scale it down", name, kMaxPixels / 1'000'000)};
  }
  const std::unique_ptr<uint8_t, void (*)(void*)> grey{
      stbi_load_from_memory(bytes, size, &width, &height, nullptr, 1), stbi_image_free};
  if (!grey) throw InputError{name + " is a damaged picture: copy it again"};

  // zbar wants a few smooth pixels a module. A camera gives far more, with the screen's own grid among them.
  const int own_side = std::max(width, height);
  for (const int longer_side : {std::min(own_side, 2000), 1400, 2800, 4000}) {
    throw_if_interrupted();
    const auto scaled = [&](int side) {
      return std::max(1, static_cast<int>(int64_t{side} * longer_side / own_side));
    };
    Picture picture{scaled(width), scaled(height), {}};
    picture.grey.resize(static_cast<size_t>(picture.width) * static_cast<size_t>(picture.height));
    stbir_resize_uint8(grey.get(), width, height, 0, picture.grey.data(), picture.width, picture.height, 0,
                       1);
    if (auto texts = scan(picture); !texts.empty()) return texts;
    for (const Picture& square : straightened_shapes(picture)) {
      if (auto texts = scan(square); !texts.empty()) return texts;
    }
    if (longer_side > 2 * own_side) break;
  }
  throw InputError{
      name + " shows no barecount QR code that can be read: take it again, sharp and with its white border"};
}

}  // namespace barecount
