// What the host and the guest's first process agree on.
#pragma once

namespace barecount::model {

// The words of the command, each ended by a NUL.
inline constexpr const char* kCommandFile = "/command";
// Its files are loaded in the order of their names.
inline constexpr const char* kModuleFolder = "/modules";
// As the first word: print the lines of /proc/kallsyms for the symbols that the other words name.
inline constexpr const char* kPrintSymbols = "print-symbols";

}  // namespace barecount::model
