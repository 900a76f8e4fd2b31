#include "tests/support/keys.h"

namespace barecount::testing {
namespace {

void run_or_throw(const Words& words, const Path& folder = {}) {
  const Finished tool = run_to_end({words, {}, folder}, kTimeLimit);
  if (tool.status != 0) throw std::runtime_error{words.front() + ": " + tool.errors};
}

}  // namespace

Words KeyPair::after(Words words) const {
  words.insert(words.end(), {"--sign-key", key, "--sign-cert", certificate});
  return words;
}

KeyPair make_key(const TemporaryFolder& folder, const std::string& name) {
  KeyPair pair{folder / (name + ".key"), folder / (name + ".cer")};
  run_or_throw({"openssl", "req", "-new", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "3650", "-subj",
                "/CN=" + name + '/', "-keyout", pair.key, "-outform", "DER", "-out", pair.certificate});
  return pair;
}

KeyPair snakeoil_key(const TemporaryFolder& folder) {
  KeyPair pair{folder / "snakeoil.key", "/usr/share/ovmf/PkKek-1-snakeoil.pem"};
  run_or_throw({"openssl", "rsa", "-in", "/usr/share/ovmf/PkKek-1-snakeoil.key", "-passin", "pass:snakeoil",
                "-out", pair.key});
  return pair;
}

Path unpacked_packages(const Words& names) {
  Path kept = absolute(Path{BUILD_FOLDER} / "packages" / names.front());
  if (exists(kept)) return kept;
  create_directories(kept.parent_path());
  const TemporaryFolder work{kept.parent_path()};
  Words download{"apt-get", "download"};
  download.insert(download.end(), names.begin(), names.end());
  run_or_throw(download, work.path());
  for (const Path& package : files_in(work.path())) run_or_throw({"dpkg-deb", "-x", package, work / "files"});
  std::error_code another_test_was_first;
  rename(work / "files", kept, another_test_was_first);
  return kept;
}

void use_debians_shim() {
  const Path files = unpacked_packages({"shim-signed", "shim-helpers-amd64-signed"});
  setenv("BARECOUNT_SHIM", (files / "usr/lib/shim").c_str(), 1);
}

}  // namespace barecount::testing
