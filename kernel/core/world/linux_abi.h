// The flags of Linux's file calls, which are the same for i386 and x86-64. They are spelled out because
// Linux's own headers clash with the C library's. Linux's uapi/asm-generic/fcntl.h and uapi/linux/fcntl.h.
#pragma once

#include <asm-generic/errno.h>

#include <cstdint>

namespace barecount::linux_abi {

// O_RDONLY and so on.
inline constexpr uint32_t kReadOnly = 0, kWriteOnly = 1, kReadWrite = 2, kAccessMode = 3, kCreate = 0100,
                          kExclusive = 0200, kNoTerminal = 0400, kTruncate = 01000, kAppend = 02000,
                          kNonBlocking = 04000, kSyncData = 010000, kAsync = 020000, kDirect = 040000,
                          kLargeFile = 0100000, kFolderOnly = 0200000, kNoFollow = 0400000,
                          kNoAccessTime = 01000000, kCloseOnExec = 02000000, kSync = 04000000,
                          kPathOnly = 010000000, kUnnamed = 020000000, kAllOpenFlags = 037777703;

// AT_FDCWD and so on.
inline constexpr uint32_t kAtWorkingFolder = static_cast<uint32_t>(-100), kAtNoFollow = 0x100,
                          kAtRemoveFolder = 0x200, kAtEffectiveUser = 0x200, kAtNoAutomount = 0x800,
                          kAtEmptyPath = 0x1000, kAtSyncType = 0x6000;

inline constexpr uint64_t kLongestTransfer = 0x7FFF'F000;  // MAX_RW_COUNT

}  // namespace barecount::linux_abi
