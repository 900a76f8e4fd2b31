// A partition and variables that are folders of the test's own. `stage` and `collect` as functions have no
// other paths, and the commands themselves run only in the guests of server.h.
#pragma once

#include "host/read/slots.h"
#include "host/stage/staging.h"
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {

// UEFI Specification 2.10, sections 3.3 and 32.6.1.
inline constexpr const char *kGlobal = "-8be4df61-93ca-11d2-aa0d-00e098032b8c",
                            *kSecurity = "-d719b2cb-3d3a-4596-a3bc-dad00e67656f",
                            *kShim = "-605dab50-e046-4300-abb6-3dd810dd8b23";

inline std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (; !digits.empty(); digits.remove_prefix(2))
    bytes += static_cast<char>(std::stoi(std::string{digits.substr(0, 2)}, nullptr, 16));
  return bytes;
}

// With the NUL that ends it.
inline std::string wide(std::u16string_view text) {
  return std::string{reinterpret_cast<const char*>(text.data()), 2 * text.size()} + std::string(2, '\0');
}

class Staging : public ::testing::Test {
 protected:
  Staging() {
    create_directories(esp.folder / "EFI/debian");
    write_file(esp.folder / "EFI/debian/grubx64.efi", "theirs");
    create_directories(machine / "firmware/efivars");
    set("Boot0000", "debian");
    set("BootOrder", from_hex("00000100"));  // Boot0001 is gone.
  }

  Path file_of(const std::string& name, const char* vendor = kGlobal) const {
    return machine / "firmware/efivars" / (name + vendor);
  }
  void set(const std::string& name, const std::string& value, const char* vendor = kGlobal) const {
    write_file(file_of(name, vendor), from_hex("07000000") + value);
  }

  FolderContents written(Words more = {}) const {
    more.insert(more.begin(), {"image", "loop", "--format", "staged", "-o", work / "staged"});
    const Finished made = barecount(more);
    EXPECT_EQ(made.status, 0) << made.errors;
    return read_staged_files(work / "staged");
  }

  std::map<Path, std::string> state() const {
    std::map<Path, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator{machine.path()})
      files[entry] = entry.is_directory() ? "" : read_text(entry);
    return files;
  }

  // What it throws. Nothing may have changed.
  template <class Action>
  std::string refusal_of(Action action) const {
    const auto before = state();
    try {
      action();
    } catch (const std::exception& error) {
      EXPECT_TRUE(state() == before) << error.what();
      return error.what();
    }
    return "it was accepted";
  }
  std::string refusal_to_stage() const {
    return refusal_of([&] { stage(application, esp, target); });
  }

  // As the firmware and the kernel would. The slot is one that the first release wrote.
  void boot(size_t saved_bytes = std::string::npos) const {
    remove(file_of("BootNext"));
    std::string saved = read_text("tests/stick/format1.slot").substr(0, saved_bytes);
    saved.resize(kSlotBytes, '\n');
    write_file(slot, saved);
  }

  Finished collected(const std::string& label = "") const {
    ::testing::internal::CaptureStdout();
    ::testing::internal::CaptureStderr();
    const int status = collect(esp.folder, target, {output}, label);
    return {status, ::testing::internal::GetCapturedStdout(), ::testing::internal::GetCapturedStderr()};
  }

  TemporaryFolder machine, work;
  Esp esp{machine / "esp", {1, 0x800, 0x20000, true, from_hex("00112233445566778899aabbccddeeff")}, 64 << 20};
  EfiVariables variables{machine / "firmware"};
  FolderContents application{{"bootx64.efi", "an application"}};
  StagingMachine target{variables, {{esp.folder, esp.partition}}};
  Path slot = esp.folder / "EFI/barecount/results/slot01.txt", output = work / "results.jsonl";
};

}  // namespace barecount::testing
