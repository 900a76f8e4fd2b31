// Keys for Secure Boot, made by the openssl command, and shim.
#pragma once

#include "tests/support/command.h"

namespace barecount::testing {

struct KeyPair {
  Path key, certificate;

  // --sign-key and --sign-cert, after `words`.
  Words after(Words words) const;
  // The certificate, as db and shim's lists hold it.
  std::string signature_list() const;
};

// As docs/secure-boot.md makes one. `more` is for `openssl req`. Throws if that fails.
KeyPair make_key(const TemporaryFolder& folder, const std::string& name, const Words& more = {});

// The one in the db of Debian's OVMF_VARS_4M.snakeoil.fd, without its pass phrase.
KeyPair snakeoil_key(const TemporaryFolder& folder);

// The files of those Debian packages, which apt-get downloads once into the build folder. Nothing is
// installed: installing shim would rewrite this machine's own boot loader.
// `release` is another than this machine's, such as "bullseye".
Path unpacked_packages(const Words& names, const std::string& release = "");
// Debian takes a release off its mirrors some time after its support has ended.
bool can_get_packages_of(const std::string& release);

// The folder of today's shim and its key manager.
Path debians_shim();

}  // namespace barecount::testing
