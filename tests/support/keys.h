// Keys for Secure Boot, made by the openssl command, and shim.
#pragma once

#include "tests/support/command.h"

namespace barecount::testing {

struct KeyPair {
  Path key, certificate;

  // --sign-key and --sign-cert, after `words`.
  Words after(Words words) const;
};

// As docs/secure-boot.md makes one. Throws if openssl fails.
KeyPair make_key(const TemporaryFolder& folder, const std::string& name);

// The one in the db of Debian's OVMF_VARS_4M.snakeoil.fd, without its pass phrase.
KeyPair snakeoil_key(const TemporaryFolder& folder);

// The files of those Debian packages, which apt-get downloads once into the build folder. Nothing is
// installed: installing shim would rewrite this machine's own boot loader.
Path unpacked_packages(const Words& names);

// Sets BARECOUNT_SHIM for the command.
void use_debians_shim();

}  // namespace barecount::testing
