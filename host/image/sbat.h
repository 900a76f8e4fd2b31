// SBAT, by which shim revokes boot loaders. A file states a generation for each of its components, and the
// variable SbatLevel holds the least that may run. Shim's SBAT.md, sbat.c and sbat_var.S.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace barecount {

class SbatLevel {
 public:
  // As in "sbat,1,2024010900\nshim,4\ngrub,3\n". It ends at a NUL.
  explicit SbatLevel(std::string_view text) : text_(text.substr(0, text.find('\0'))) {}

  // Whether a shim that carries this level writes it over `current`.
  bool replaces(const SbatLevel& current) const;
  // The component of a UEFI application that this level revokes, as in "grub,4".
  std::optional<std::string> revoked_in(std::string_view application) const;
  // As in "2024010900 (shim,4 grub,3)".
  std::string description() const;

 private:
  std::string text_;
};

// What a shim writes to SbatLevel as it starts. They are options of its build, so its version does not tell.
struct ShimLevels {
  SbatLevel automatic, latest;  // The second follows `mokutil --set-sbat-policy latest`.
};

// Nothing if they are in a format that we do not know.
std::optional<ShimLevels> levels_of(std::string_view shim);

// False for shim's key manager and its fallback loader too.
bool is_shim(std::string_view file);

}  // namespace barecount
