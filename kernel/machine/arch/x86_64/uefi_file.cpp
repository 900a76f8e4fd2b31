#include "kernel/machine/arch/uefi.h"

namespace barecount {
namespace {

constexpr Uefi::Guid kLoadedImage{
    0x5B1B31A1, 0x9562, 0x11D2, {0x8E, 0x3F, 0x00, 0xA0, 0xC9, 0x69, 0x72, 0x3B}};
constexpr Uefi::Guid kFileSystem{
    0x964E5B22, 0x6459, 0x11D2, {0x8E, 0x39, 0x00, 0xA0, 0xC9, 0x69, 0x72, 0x3B}};

// Offsets in those two protocols, and in the file protocol.
constexpr uint64_t kDeviceHandle = 0x18, kOpenVolume = 0x08;
constexpr uint64_t kOpen = 0x08, kRead = 0x20, kWrite = 0x28, kGetPosition = 0x30, kSetPosition = 0x38,
                   kFlush = 0x50;

struct {
  alignas(4096) std::array<char, kMostTransferBytes> bytes;
  std::array<char16_t, 64> path;
  uint64_t value;
} arguments;

Status check(uint64_t status, std::string_view action) {
  constexpr uint64_t kError = uint64_t{1} << 63, kWriteProtected = kError | 8;
  if (status == Uefi::kSuccess) return Done{};
  if (status == kWriteProtected) return fail("the stick is write-protected");
  return fail("the firmware could not ", action, " the slot (error ", status & ~kError,
              "): the stick may be write-protected");
}

}  // namespace

Result<uint64_t> UefiFile::open(std::string_view path) {
  const uint64_t image = uefi_.protocol_of(image_, kLoadedImage);
  const uint64_t volume =
      image != 0 ? uefi_.protocol_of(uefi_.read_pointer(image + kDeviceHandle), kFileSystem) : 0;
  if (volume == 0) return fail("the firmware offers no files on the device that it booted from");
  const uint64_t value = uefi_.address_of(&arguments.value);
  TRY(check(uefi_.call(volume, kOpenVolume, {volume, value}), "find"));
  const uint64_t root = arguments.value;

  arguments.path = {};
  path = path.substr(0, arguments.path.size() - 1);
  std::transform(path.begin(), path.end(), arguments.path.begin(),
                 [](char letter) { return letter == '/' ? u'\\' : static_cast<char16_t>(letter); });
  constexpr uint64_t kReadAndWriteButNeverCreate = 3, kEnd = UINT64_MAX;
  TRY(check(
      uefi_.call(root, kOpen, {root, value, uefi_.address_of(&arguments.path), kReadAndWriteButNeverCreate}),
      "open"));
  file_ = arguments.value;
  TRY(check(uefi_.call(file_, kSetPosition, {file_, kEnd}), "size"));
  TRY(check(uefi_.call(file_, kGetPosition, {file_, value}), "size"));
  return size_ = arguments.value;
}

Status UefiFile::transfer(uint64_t function, uint64_t offset, size_t bytes) {
  const std::string_view action = function == kRead ? "read" : "write";
  if (offset + bytes > size_) return fail("a transfer would pass the end of its file");
  TRY(check(uefi_.call(file_, kSetPosition, {file_, offset}), action));
  arguments.value = bytes;
  TRY(check(uefi_.call(file_, function,
                       {file_, uefi_.address_of(&arguments.value), uefi_.address_of(&arguments.bytes)}),
            action));
  if (arguments.value != bytes) return fail("the firmware could ", action, " only part of the slot");
  return Done{};
}

// The buffer is wiped first, so that a read which moves nothing cannot pass for a read-back.
Status UefiFile::read(uint64_t offset, std::span<char> bytes) {
  std::fill_n(arguments.bytes.begin(), bytes.size(), 0);
  TRY(transfer(kRead, offset, bytes.size()));
  std::copy_n(arguments.bytes.begin(), bytes.size(), bytes.begin());
  return Done{};
}

Status UefiFile::write(uint64_t offset, std::span<const char> bytes) {
  std::copy(bytes.begin(), bytes.end(), arguments.bytes.begin());
  TRY(transfer(kWrite, offset, bytes.size()));
  return check(uefi_.call(file_, kFlush, {file_}), "write");
}

}  // namespace barecount
