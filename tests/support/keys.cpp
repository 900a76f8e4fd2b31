#include "tests/support/keys.h"

#include "kernel/core/base/bytes.h"

namespace barecount::testing {
namespace {

std::string run_or_throw(const Words& words, const Path& folder = {}) {
  const Finished tool = run_to_end({words, {}, folder}, kTimeLimit);
  if (tool.status != 0) throw std::runtime_error{words.front() + ": " + tool.errors};
  return tool.output;
}

// Options with which apt-get sees only that release, on this machine's own mirror, and keeps its lists in
// `work`.
Words apt_options_for(const std::string& release, const Path& work) {
  const std::string mirrors =
      run_or_throw({"apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"});
  write_file(work / "sources.list",
             "deb " + mirrors.substr(0, mirrors.find('\n')) + ' ' + release + " main\n");
  create_directories(work / "lists/partial");
  return {"-oDir::Etc::SourceList=" + (work / "sources.list").string(),
          "-oDir::Etc::SourceParts=-",
          "-oDir::State::Lists=" + (work / "lists").string(),
          "-oDir::State::status=/dev/null",
          "-oDir::Cache=" + work.string(),
          "-oAcquire::Languages=none"};
}

}  // namespace

Words KeyPair::after(Words words) const {
  words.insert(words.end(), {"--sign-key", key, "--sign-cert", certificate});
  return words;
}

// UEFI Specification 2.10, section 32.4.1: a type, three sizes, an owner and the certificate.
std::string KeyPair::signature_list() const {
  const std::string der = read_text(certificate);
  const auto size = static_cast<uint32_t>(16 + der.size());
  const std::array<uint32_t, 7> header{0xA5C059A1, 0x4AA794E4, 0x15ABB587, 0x72F02B5C, 28 + size, 0, size};
  return std::string{bytes_of(header)} + std::string(16, 'o') + der;
}

KeyPair make_key(const TemporaryFolder& folder, const std::string& name, const Words& more) {
  KeyPair pair{folder / (name + ".key"), folder / (name + ".cer")};
  Words words({"openssl", "req", "-new", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "3650", "-subj",
               "/CN=" + name + '/', "-keyout", pair.key, "-outform", "DER", "-out", pair.certificate});
  words.insert(words.end(), more.begin(), more.end());
  run_or_throw(words);
  return pair;
}

KeyPair snakeoil_key(const TemporaryFolder& folder) {
  KeyPair pair{folder / "snakeoil.key", "/usr/share/ovmf/PkKek-1-snakeoil.pem"};
  run_or_throw({"openssl", "rsa", "-in", "/usr/share/ovmf/PkKek-1-snakeoil.key", "-passin", "pass:snakeoil",
                "-out", pair.key});
  return pair;
}

Path unpacked_packages(const Words& names, const std::string& release) {
  Path kept = absolute(Path{BUILD_FOLDER} / "packages" / release / names.front());
  if (exists(kept)) return kept;
  create_directories(kept.parent_path());
  const TemporaryFolder work{kept.parent_path()};
  const TemporaryFolder apt_state;
  const Words options = release.empty() ? Words{} : apt_options_for(release, apt_state.path());
  const auto apt_get = [&](Words words) {
    words.insert(words.begin() + 1, options.begin(), options.end());
    run_or_throw(words, work.path());
  };
  if (!release.empty()) apt_get({"apt-get", "update"});
  Words download{"apt-get", "download"};
  download.insert(download.end(), names.begin(), names.end());
  apt_get(download);
  for (const Path& package : files_in(work.path())) run_or_throw({"dpkg-deb", "-x", package, work / "files"});
  std::error_code another_test_was_first;
  rename(work / "files", kept, another_test_was_first);
  return kept;
}

bool can_get_packages_of(const std::string& release) {
  if (exists(Path{BUILD_FOLDER} / "packages" / release)) return true;
  const TemporaryFolder apt_state;
  Words update = apt_options_for(release, apt_state.path());
  update.insert(update.begin(), {"apt-get", "update"});
  return run_to_end({update}, kTimeLimit).status == 0;
}

Path debians_shim() {
  return unpacked_packages({"shim-signed", "shim-helpers-amd64-signed"}) / "usr/lib/shim";
}

}  // namespace barecount::testing
