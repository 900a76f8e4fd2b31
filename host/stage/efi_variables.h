// The firmware's variables, as Linux shows them in files.
#pragma once

#include <optional>

#include "host/system/files.h"

namespace barecount {

// The vendors of variables. UEFI Specification 2.10, sections 3.3 and 32.6.1, and shim's own.
inline constexpr std::string_view kGlobalVendor = "8be4df61-93ca-11d2-aa0d-00e098032b8c",
                                  kSecurityVendor = "d719b2cb-3d3a-4596-a3bc-dad00e67656f",
                                  kShimVendor = "605dab50-e046-4300-abb6-3dd810dd8b23";

class EfiVariables {
 public:
  // `folder` is laid out as /sys/firmware/efi is.
  explicit EfiVariables(Path folder) : folder_(std::move(folder)) {}

  // An InputError unless the firmware is 64-bit UEFI, and we may write its variables.
  void check_usable() const;

  std::optional<std::string> read(std::string_view name, std::string_view vendor = kGlobalVendor) const;
  // These three know only the global ones.
  std::vector<std::string> names() const;
  void write(std::string_view name, std::string_view value) const;
  void remove(std::string_view name) const;

 private:
  Path file_of(std::string_view name, std::string_view vendor = kGlobalVendor) const;

  Path folder_;
};

}  // namespace barecount
