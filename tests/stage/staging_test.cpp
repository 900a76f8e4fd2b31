// `stage` and `collect` as functions, on a partition and variables that are folders of the test's own. They
// have no other paths, and the commands themselves run only in the guests of round_trip_test.cpp.
#include "host/stage/staging.h"

#include <sys/resource.h>

#include <csignal>
#include <sstream>

#include "host/stage/secure_boot.h"
#include "host/stick/slots.h"
#include "tests/support/expect.h"
#include "tests/support/keys.h"

namespace barecount::testing {
namespace {

// UEFI Specification 2.10, sections 3.3 and 32.6.1.
constexpr const char *kGlobal = "-8be4df61-93ca-11d2-aa0d-00e098032b8c",
                     *kSecurity = "-d719b2cb-3d3a-4596-a3bc-dad00e67656f";

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (; !digits.empty(); digits.remove_prefix(2))
    bytes += static_cast<char>(std::stoi(std::string{digits.substr(0, 2)}, nullptr, 16));
  return bytes;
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
    return refusal_of([&] { stage(application, esp, variables); });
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
    const int status = collect(esp.folder, variables, {output}, label);
    return {status, ::testing::internal::GetCapturedStdout(), ::testing::internal::GetCapturedStderr()};
  }

  TemporaryFolder machine, work;
  Esp esp{machine / "esp", {1, 0x800, 0x20000, true, from_hex("00112233445566778899aabbccddeeff")}, 64 << 20};
  EfiVariables variables{machine / "firmware"};
  FolderContents application{{"bootx64.efi", "an application"}};
  Path slot = esp.folder / "EFI/barecount/results/slot01.txt", output = work / "results.jsonl";
};

// Sections 3.1.3 and 10.3.5: attributes, the path's length, the description, a partition, a file and the end.
TEST_F(Staging, AddsOneFolderAndOneEntryWithANumberThatBootOrderLacks) {
  auto expected = state();
  EXPECT_EQ(stage(application, esp, variables), "Boot0002");
  const auto wide = [](std::u16string_view text) {
    return std::string{reinterpret_cast<const char*>(text.data()), 2 * text.size() + 2};
  };
  expected[file_of("BootNext")] = from_hex("070000000200");
  expected[file_of("Boot0002")] = from_hex(
                                      "07000000"
                                      "01000000"
                                      "6800") +
                                  wide(u"barecount") +
                                  from_hex(
                                      "04012a00"
                                      "01000000"
                                      "0008000000000000"
                                      "0000020000000000"
                                      "00112233445566778899aabbccddeeff"
                                      "0202"
                                      "04043a00") +
                                  wide(u"\\EFI\\barecount\\bootx64.efi") + from_hex("7fff0400");
  expected[esp.folder / "EFI/barecount"] = expected[slot.parent_path()] = "";
  expected[esp.folder / "EFI/barecount/bootx64.efi"] = "an application";
  expected[slot] = blank_slot("results/slot01.txt");
  EXPECT_TRUE(state() == expected);
}

TEST_F(Staging, TheImageRebootsSavesSeldomAndLimitsEachSample) {
  write_file(work / "my.plan", "after poweroff\nrun fib\ntimeout 7\nrun fib.i386\n");
  const std::string file = written({work / "my.plan"}).at("bootx64.efi");
  EXPECT_TRUE(has(file, "save seldom\nafter reboot\n") && has(file, "timeout 300\nrun loop\n") &&
              has(file, "timeout 7\nrun fib.i386\n"));
  ASSERT_EQ(barecount({"image", "--format", "netboot", "-o", work / "net"}).status, 0);
  EXPECT_TRUE(has(refusal_of([&] { read_staged_files(work / "net"); }), "--format staged"));
}

TEST_F(Staging, RefusesWhatCannotWorkAndChangesNothing) {
  esp.free_bytes = 2 << 20;
  EXPECT_TRUE(has(refusal_to_stage(), "has 2048 KiB free"));
  esp.free_bytes = 64 << 20;
  set("BootNext", from_hex("0a00"));
  EXPECT_TRUE(has(refusal_to_stage(), "another program has set BootNext, to Boot000A"));
  remove(file_of("BootNext"));
  stage(application, esp, variables);
  EXPECT_TRUE(has(refusal_to_stage(), "already staged"));
  write_file(machine / "firmware/fw_platform_size", "32\n");
  EXPECT_TRUE(has(refusal_to_stage(), "32-bit UEFI"));
  remove(machine / "firmware/fw_platform_size");
  remove_all(machine / "firmware/efivars");
  EXPECT_TRUE(has(refusal_to_stage(), "mount -t efivarfs"));
  remove_all(machine / "firmware");
  EXPECT_TRUE(has(refusal_to_stage(), "not started by UEFI"));
}

TEST_F(Staging, LeavesNothingBehindWhenAWriteFails) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1 << 20, usual.rlim_max};
  const auto handler = signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string full_disk = refusal_to_stage();
  setrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, handler);
  EXPECT_TRUE(has(full_disk, "cannot write"));

  // It reads as missing, and the last write of all then fails.
  create_symlink(machine / "no/such", file_of("BootNext"));
  EXPECT_THROW(stage(application, esp, variables), RunError);
  EXPECT_FALSE(exists(file_of("Boot0002")) || exists(esp.folder / "EFI/barecount"));
}

TEST_F(Staging, CollectWritesTheResultsAndLeavesAllAsItWas) {
  const auto before = state();
  stage(application, esp, variables);
  boot();
  set("BootOrder", from_hex("000002000100"));  // As some firmware does.
  const Finished result = collected("rack 7");
  const Results stored = results_of("read", {"tests/stick/format1.slot"}),
                ours = results_of("read", {output});
  EXPECT_EQ(result.status, stored.status) << result.errors;
  EXPECT_EQ(ours.only("machine").text("label"), "rack 7");
  EXPECT_EQ(ours.records.size(), stored.records.size());
  EXPECT_TRUE(state() == before);
  EXPECT_TRUE(has(refusal_of([&] { collect(esp.folder, variables, {output}, ""); }), "nothing is staged"));
}

TEST_F(Staging, CollectRemovesNothingUnlessTheResultsAreWritten) {
  stage(application, esp, variables);
  boot();
  for (const auto& [path, cause] : {std::pair<Path, const char*>{work / "no/such", "No such file"},
                                    {"/dev/full", "No space"},
                                    {slot.parent_path() / "../mine", "about to be removed"}}) {
    EXPECT_TRUE(has(refusal_of([&, target = path] { collect(esp.folder, variables, {target}, ""); }), cause));
  }
  write_file(slot, std::string{kSlotMarker} + "2\nstate=used\n");
  EXPECT_TRUE(has(refusal_of([&] { collect(esp.folder, variables, {output}, ""); }), "another version"));
}

TEST_F(Staging, CollectSaysHowFarTheBootCameAndKeepsAnOlderFile) {
  const auto before = state();
  write_file(output, "older");
  const std::vector<std::pair<std::function<void()>, std::string>> cases{
      {[] {}, "never ran, since the machine was not restarted"},
      {[&] { remove(file_of("BootNext")); }, "never ran, or stopped before its first save"},
      {[&] { write_file(slot, ""); }, "was cut short"},
      {[&] { remove_all(esp.folder / "EFI/barecount"); }, "was cut short"},
      {[&] { remove(file_of("BootNext")), remove(file_of("Boot0002")), remove(slot); }, "was cut short"},
      {[&] { boot(512); }, "did not finish"}};
  for (const auto& [happen, account] : cases) {
    stage(application, esp, variables);
    happen();
    const Finished result = collected();
    EXPECT_EQ(result.status, 1);
    EXPECT_TRUE(has(result.errors, account));
    EXPECT_TRUE(state() == before) << account;
    EXPECT_EQ(read_text(output), "older");
  }
  stage(application, esp, variables);
  boot(read_text("tests/stick/format1.slot").find('\n', 512) + 1);
  EXPECT_TRUE(has(collected().errors, "did not finish"));
  EXPECT_TRUE(has(read_text(output), R"("type":"machine")"));
}

TEST_F(Staging, CollectLeavesWhatOthersHaveAdded) {
  stage(application, esp, variables);
  write_file(esp.folder / "EFI/barecount/notes", "theirs");
  set("BootNext", from_hex("0000"));
  EXPECT_TRUE(has(collected().errors, "holds files that are not barecount's"));
  EXPECT_EQ(files_in(esp.folder / "EFI/barecount"), std::vector{esp.folder / "EFI/barecount/notes"});
  EXPECT_TRUE(exists(file_of("BootNext")) && !exists(file_of("Boot0002")));
}

// Section 32.4.1: a type, three sizes, an owner and the certificate.
std::string signature_list(const KeyPair& pair) {
  const std::string der = read_text(pair.certificate);
  const auto size = static_cast<uint32_t>(16 + der.size());
  return from_hex("a159c0a5e494a74a87b5ab155c2bf072") +
         std::string{bytes_of(std::array<uint32_t, 3>{28 + size, 0, size})} + std::string(16, 'o') + der;
}

TEST_F(Staging, ForeseesWhatSecureBootWouldRefuse) {
  const KeyPair mine = make_key(work, "mine"), vendor = make_key(work, "vendor");
  const FolderContents by_me = written(mine.after({})), by_vendor = written(vendor.after({}));
  const auto verdict = [&](const FolderContents& files) {
    return refusal_of([&] { check_secure_boot(variables, files); });
  };
  application = written();
  set("SecureBoot", from_hex("00"));
  EXPECT_EQ(verdict(application), "it was accepted");
  set("SecureBoot", from_hex("01"));
  set("db", signature_list(vendor), kSecurity);
  EXPECT_TRUE(has(refusal_to_stage(), "it is not signed"));
  EXPECT_TRUE(has(verdict(by_me), "not in the firmware's db"));

  const FolderContents behind_shim{{"bootx64.efi", by_vendor.at("bootx64.efi")},
                                   {"grubx64.efi", by_me.at("bootx64.efi")}};
  EXPECT_TRUE(has(verdict(behind_shim), "mokutil --import"));
  create_directory(machine / "firmware/mok-variables");
  write_file(machine / "firmware/mok-variables/MokListRT", signature_list(mine));
  EXPECT_EQ(verdict(behind_shim), "it was accepted");
  EXPECT_TRUE(has(verdict(by_me), "add --shim"));

  set("db", signature_list(vendor) + signature_list(mine), kSecurity);
  EXPECT_EQ(verdict(by_me), "it was accepted");
  FolderContents altered = by_me;
  altered["bootx64.efi"][4096] ^= 1;
  EXPECT_TRUE(has(verdict(altered), "changed after it was signed"));
  set("dbx", signature_list(vendor), kSecurity);
  EXPECT_TRUE(has(verdict(behind_shim), "refuse shim: it or its key has been revoked"));
}

// By the loader's own report.
TEST(Portable, TheCommandTakesNoFileFromOutsideItsFolder) {
  const TemporaryFolder folder;
  const Finished copy =
      run_to_end({{"host/ansible/write-portable", BUILD_FOLDER "/barecount", folder / "a b"}});
  ASSERT_EQ(copy.status, 0) << copy.errors;
  const Finished listed = run_to_end({{folder / "a b/barecount", "list", "benchmarks"}});
  EXPECT_EQ(listed.output, barecount({"list", "benchmarks"}).output);
  const std::string report =
      run_to_end({{"env", "LD_DEBUG=files", "sh", folder / "a b/barecount", "--version"}}).errors;
  std::istringstream lines{report.substr(report.rfind("bin/barecount [0];  generating link map"))};
  unsigned libraries = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.find("calling init:") == std::string::npos) continue;
    ++libraries;
    EXPECT_TRUE(has(line, folder / "a b"));
  }
  EXPECT_GT(libraries, 5U);
}

}  // namespace
}  // namespace barecount::testing
