#include "host/image/signing.h"

#include <fmt/core.h>
#include <openssl/pem.h>
#include <sys/mman.h>

#include "host/image/certificates.h"
#include "host/system/process.h"
#include "host/system/strings.h"
#include "kernel/core/base/text.h"

namespace barecount {
namespace {

using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using MemoryFile = Owned<BIO, BIO_free>;

constexpr size_t kMaxKeyFileBytes = 1 << 20;

// From PEM, or else from DER.
template <class Object>
Object* read_pem_or_der(const Path& file, Object* (*read_pem)(BIO*, Object**, pem_password_cb*, void*),
                        Object* (*read_der)(Object**, const unsigned char**, long)) {
  const std::string bytes = read_file(file, kMaxKeyFileBytes);
  const MemoryFile source{BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size()))};
  Object* const object = read_pem(source.get(), nullptr, nullptr, nullptr);
  return object ? object : from_der(read_der, bytes);
}

std::string written_by(const std::function<void(BIO*)>& write) {
  const MemoryFile target{BIO_new(BIO_s_mem())};
  write(target.get());
  char* bytes = nullptr;
  const long size = BIO_get_mem_data(target.get(), &bytes);
  return {bytes, static_cast<size_t>(size)};
}

}  // namespace

Signer::Signer(const SigningOptions& options) : uses_shim_(options.uses_own_shim || options.shim_folder) {
  if (options.shim_folder) shim_ = Shim::in_folder(*options.shim_folder);
  if (!options.key || !options.certificate) return;
  const Certificate certificate{read_pem_or_der(*options.certificate, PEM_read_bio_X509, d2i_X509)};
  if (!certificate)
    throw InputError{options.certificate->string() +
                     " is no certificate: --sign-cert takes X.509, as PEM or DER"};
  if (uses_shim_ && signs_only_modules(*certificate)) {
    throw InputError{
        fmt::format("{} is only for kernel modules, by its usage {}, and shim ignores it: make a key "
                    "for barecount alone",
                    options.certificate->string(), kModuleSigningUsage)};
  }
  const Key key{read_pem_or_der(*options.key, PEM_read_bio_PrivateKey, d2i_AutoPrivateKey)};
  if (!key)
    throw InputError{options.key->string() +
                     " is no private key as PEM or DER, or its pass phrase was not given"};
  if (X509_check_private_key(certificate.get(), key.get()) != 1)
    throw InputError{
        fmt::format("{} is not the key of {}", options.key->string(), options.certificate->string())};
  if (!EVP_PKEY_is_a(key.get(), "RSA"))
    throw InputError{options.key->string() +
                     " is not an RSA key, the only kind that all UEFI firmware verifies"};

  certificate_pem_ = written_by([&](BIO* target) { PEM_write_bio_X509(target, certificate.get()); });
  certificate_der_ = written_by([&](BIO* target) { i2d_X509_bio(target, certificate.get()); });
  key_ = Descriptor{memfd_create("key", MFD_CLOEXEC)};
  const auto write_key = [&](BIO* target) {
    PEM_write_bio_PrivateKey(target, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  };
  write_all(key_.number(), written_by(write_key), "the key");
}

std::string Signer::sign(std::string application) const {
  if (!has_key()) return application;
  const TemporaryFolder work;
  write_file(work / "unsigned", application);
  write_file(work / "certificate", certificate_pem_);
  const std::string key = fmt::format("/proc/{}/fd/{}", getpid(), key_.number());
  const Finished sbsign = run_to_end(
      {{"sbsign", "--key", key, "--cert", "certificate", "--output", "signed", "unsigned"}, {}, work.path()});
  if (sbsign.status != 0) throw RunError{fmt::format("sbsign could not sign: {}", trim(sbsign.errors))};
  return read_file(work / "signed", kMaxUefiFileBytes);
}

FolderContents Signer::uefi_files(std::string application) const {
  FolderContents files;
  files[uses_shim_ ? kSecondStages[0] : kFirstStage] = sign(std::move(application));
  if (uses_shim_) files[kCertificateFile] = certificate_der_;
  if (shim_) shim_->put_in_front_of(files);
  return files;
}

}  // namespace barecount
