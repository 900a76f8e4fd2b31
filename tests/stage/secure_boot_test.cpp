// What `stage` and `image` foresee of Secure Boot and shim. The shims here have only a real one's sections.
#include "host/stage/secure_boot.h"

#include "tests/stage/fake_machine.h"
#include "tests/support/keys.h"

namespace barecount::testing {
namespace {

// Shim's SbatLevel_Variable.txt.
constexpr const char *kLevelOf2022 = "sbat,1,2022111500\nshim,2\ngrub,3\n",
                     *kLevelOf2024 = "sbat,1,2024010900\nshim,4\ngrub,3\ngrub.debian,4\n",
                     *kLevelOf2025 = "sbat,1,2025021800\nshim,4\ngrub,5\n";

class SecureStaging : public Staging {
 protected:
  SecureStaging() {
    set("SecureBoot", "\1");
    set("db", vendor.signature_list(), kSecurity);
    set("MokListRT", mine.signature_list(), kShim);
    set("SbatLevelRT", kLevelOf2024, kShim);
    set("BootCurrent", from_hex("0000"));
    // Attributes, a length, a description, the partition, the file in two nodes, and the end.
    set("Boot0000",
        from_hex("010000006600") + wide(u"debian") +
            from_hex("04012a00010000000008000000000000000002000000000000112233445566778899aabbccddeeff0202") +
            from_hex("04041c00") + wide(u"\\EFI\\DEBIAN") + from_hex("04041c00") + wide(u"SHIMX64.EFI") +
            from_hex("7fff0400"));
  }

  // A UEFI application that the vendor has signed.
  std::string linked(const std::string& sections) const {
    write_file(work / "pe.asm", "section .text\nret\n" + sections);
    for (const Words& words : std::vector<Words>{
             {"nasm", "-f", "elf64", "-o", "pe.o", "pe.asm"},
             {"x86_64-linux-gnu-ld", "-m", "i386pep", "--subsystem", "10", "--enable-long-section-names",
              "-e", "0", "-o", "pe", "pe.o"},
             {"openssl", "x509", "-inform", "DER", "-in", vendor.certificate, "-out", "pem"},
             {"sbsign", "--key", vendor.key, "--cert", "pem", "--output", "pe.signed", "pe"}}) {
      const Finished tool = run_to_end({words, {}, work.path()}, kTimeLimit);
      EXPECT_EQ(tool.status, 0) << tool.errors;
    }
    return read_text(work / "pe.signed");
  }

  static std::string sbat(const std::string& component) {
    return "section .sbat\ndb 'sbat,1,a,b,1,c', 10, '" + component + ",a,b,1,c', 10\n";
  }

  // As shim's sbat_var.S lays its levels out.
  std::string shim(std::string automatic, const std::string& generation = "4",
                   const std::string& second_stage = "grubx64.efi") const {
    for (size_t at = 0; (at = automatic.find('\n')) != automatic.npos;) automatic.replace(at, 1, "\\n");
    const std::string levels =
        "section .sbatlevel\ndd 0\nfrom: dd automatic - from, latest - from\n"
        "automatic: db `" +
        automatic + "`, 0\nlatest: db `sbat,1,2025051000\\nshim,4\\ngrub,5\\n`, 0\n";
    return linked(sbat("shim," + generation) + (automatic.empty() ? "" : levels) +
                  "section .vendor_cert\ndw __?utf16?__('\\" + second_stage +
                  "'), 0, __?utf16?__('\\mmx64.efi'), 0\n");
  }

  Finished stick_with(const Words& more) const {
    Words words = mine.after({"image", "loop", "-o", work / "stick.img"});
    words.insert(words.end(), more.begin(), more.end());
    return barecount(words);
  }

  KeyPair mine = make_key(work, "mine"), vendor = make_key(work, "vendor");
  Path own_folder = esp.folder / "EFI/debian", staged = esp.folder / "EFI/barecount";
};

TEST_F(SecureStaging, ForeseesWhichKeysWouldBeRefused) {
  const FolderContents by_me = written(mine.after({}));
  const auto verdict = [&](const FolderContents& files) {
    return refusal_of([&] { check_secure_boot(variables, files); });
  };
  application = written();
  EXPECT_TRUE(has(refusal_to_stage(), "it is not signed"));
  EXPECT_TRUE(has(verdict(by_me), "not in the firmware's db. If you enrolled it with mokutil, add --shim"));

  const FolderContents behind_shim{{"bootx64.efi", shim(kLevelOf2024)},
                                   {"grubx64.efi", by_me.at("bootx64.efi")}};
  remove(file_of("MokListRT", kShim));
  EXPECT_TRUE(has(verdict(behind_shim), "mokutil --import"));
  create_directory(machine / "firmware/mok-variables");
  write_file(machine / "firmware/mok-variables/MokListRT", mine.signature_list());
  EXPECT_EQ(verdict(behind_shim), "it was accepted");

  remove(machine / "firmware/mok-variables/MokListRT");
  set("db", vendor.signature_list() + mine.signature_list(), kSecurity);
  EXPECT_EQ(verdict(by_me), "it was accepted");
  EXPECT_EQ(verdict(behind_shim), "it was accepted");
  set("MokIgnoreDB", "\1", kShim);
  EXPECT_TRUE(has(verdict(behind_shim), "shim does not know its key"));
  // A byte of the code, and one of the RSA signature at the file's end.
  for (const size_t place : {size_t{4096}, by_me.at("bootx64.efi").size() - 100}) {
    FolderContents altered = by_me;
    altered["bootx64.efi"][place] ^= 1;
    EXPECT_TRUE(has(verdict(altered), "changed after it was signed"));
  }
  set("dbx", vendor.signature_list(), kSecurity);
  EXPECT_TRUE(has(verdict(behind_shim), "refuse shim: it or its key has been revoked"));
  set("SecureBoot", from_hex("00"));
  EXPECT_EQ(verdict(application), "it was accepted");
}

// The firmware itself takes such a key.
TEST_F(SecureStaging, RefusesAKeyForModulesBehindShim) {
  mine = make_key(work, "dkms", {"-addext", "extendedKeyUsage=codeSigning,1.3.6.1.4.1.2312.16.1.2"});
  EXPECT_TRUE(is_refusal(stick_with({"--format", "staged", "--shim"}), "only for kernel modules"));
  set("MokListRT", mine.signature_list(), kShim);
  set("db", vendor.signature_list() + mine.signature_list(), kSecurity);
  const FolderContents alone = written(mine.after({}));
  EXPECT_NO_THROW(check_secure_boot(variables, alone));
  application = {{"bootx64.efi", shim(kLevelOf2024)}, {"grubx64.efi", alone.at("bootx64.efi")}};
  EXPECT_TRUE(has(refusal_to_stage(), "only for kernel modules"));
}

TEST_F(SecureStaging, TakesTheShimThatBootedTheMachine) {
  application = written(mine.after({"--shim"}));
  EXPECT_EQ(files_in(work / "staged"),
            (std::vector{work / "staged/barecount.cer", work / "staged/grubx64.efi"}));
  create_directory(esp.folder / "EFI/BOOT");
  const std::string fallback = shim(kLevelOf2022, "4", "grub.efi"), own = shim(kLevelOf2024);
  write_file(esp.folder / "EFI/BOOT/bootx64.efi", fallback);
  EXPECT_TRUE(has(refusal_to_stage(), "no mounted FAT volume has that file"));
  write_file(own_folder / "shimx64.efi", linked(sbat("grub,4")));
  EXPECT_TRUE(has(refusal_to_stage(), "shimx64.efi, which is no shim"));

  write_file(own_folder / "shimx64.efi", own);
  write_file(own_folder / "mmx64.efi", "its key manager");
  create_directories(machine / "other/EFI/debian");
  write_file(machine / "other/EFI/debian/shimx64.efi", fallback);
  target.volumes.insert(target.volumes.begin(),
                        {machine / "other", Partition{1, 0, 0, true, std::string(16, 'x')}});
  const auto before = state();
  stage(application, esp, target);
  EXPECT_TRUE(read_text(staged / "bootx64.efi") == own);
  EXPECT_EQ(read_text(staged / "mmx64.efi"), "its key manager");
  collected();

  set("Boot0000", from_hex("010000000400") + wide(u"a disk") + from_hex("7fff0400"));
  stage(application, esp, target);
  EXPECT_TRUE(read_text(staged / "bootx64.efi") == fallback);
  EXPECT_TRUE(read_text(staged / "grub.efi") == application.at("grubx64.efi"));
  collected();

  set("SecureBoot", from_hex("00"));
  stage(application, esp, target);
  EXPECT_EQ(files_in(staged), std::vector{staged / "bootx64.efi"});
  EXPECT_TRUE(read_text(staged / "bootx64.efi") == application.at("grubx64.efi"));
  collected();
  EXPECT_EQ(state().size(), before.size());
}

TEST_F(SecureStaging, RefusesAShimThatWouldRaiseSbatLevelOrThatItRevokes) {
  application = written(mine.after({"--shim"}));
  const auto verdict = [&](const std::string& first_stage) {
    FolderContents files = application;
    files["bootx64.efi"] = first_stage;
    return refusal_of([&] { check_secure_boot(variables, files); });
  };
  const std::string own = shim(kLevelOf2024), newer = shim(kLevelOf2025);
  EXPECT_EQ(verdict(own), "it was accepted");
  EXPECT_EQ(verdict(shim(kLevelOf2022)), "it was accepted");
  EXPECT_TRUE(
      has(verdict(newer), "raise SbatLevel from 2024010900 (shim,4 grub,3 grub.debian,4) to 2025021800"));
  EXPECT_TRUE(has(verdict(shim(kLevelOf2022, "3")), "revokes this shim, which is shim,3"));
  EXPECT_TRUE(has(verdict(shim("", "2")), "revokes this shim, which is shim,2"));
  EXPECT_TRUE(has(verdict(shim("", "4")), ".sbatlevel cannot be read"));
  write_file(own_folder / "shimx64.efi", newer);
  EXPECT_TRUE(has(refusal_to_stage(), "has been updated, restart first"));

  // Shim's sbat.h: 1 is "latest", and 2 "automatic".
  set("SbatPolicy", "\1", kShim);
  EXPECT_TRUE(has(verdict(own), "--set-sbat-policy"));
  set("SbatPolicy", "\2", kShim);
  EXPECT_EQ(verdict(own), "it was accepted");
  set("SbatLevelRT", std::string{kLevelOf2025} + "barecount,2\n" + '\0', kShim);
  EXPECT_TRUE(has(verdict(newer), "revokes the image, which is barecount,1"));
  remove(file_of("SbatLevelRT", kShim));
  EXPECT_TRUE(has(verdict(own), "cannot tell whether"));
}

TEST_F(SecureStaging, AStickHasOnlyTheShimThatIsNamed) {
  for (const char* format : {"disk", "iso", "netboot"})
    EXPECT_TRUE(is_refusal(stick_with({"--shim", "--format", format}), "--shim-from"));
  EXPECT_TRUE(is_refusal(stick_with({"--shim-from", own_folder}), "no folder with a shimx64.efi"));
  write_file(own_folder / "shimx64.efi", "MZ");
  EXPECT_TRUE(is_refusal(stick_with({"--shim-from", own_folder}), "is no shim"));
  write_file(own_folder / "grubx64.efi", linked(sbat("grub,4")));
  write_file(own_folder / "shimx64.efi", shim(kLevelOf2025));
  EXPECT_TRUE(is_refusal(stick_with({"--shim-from", own_folder}), "grubx64.efi, which is grub,4"));
  EXPECT_FALSE(exists(work / "stick.img"));

  const std::string own = shim(kLevelOf2024);
  write_file(own_folder / "shimx64.efi", own);
  const Finished made = stick_with({"--shim-from", own_folder});
  ASSERT_EQ(made.status, 0) << made.errors;
  EXPECT_TRUE(has(made.errors, "2024010900"));
  EXPECT_TRUE(run_to_end({{"mtype", "-i", work / "stick.img@@1M", "::/EFI/BOOT/BOOTX64.EFI"}}).output == own);
}

}  // namespace
}  // namespace barecount::testing
